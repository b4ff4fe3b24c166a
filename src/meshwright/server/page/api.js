// Calls to the server.

import { language, say } from "./language.js";

export async function call(method, path, { query = {}, body } = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== "");
  // Built on the origin, since fetch refuses an address that holds a password.
  const url = new URL(
    `api/${path}?${new URLSearchParams(given)}`,
    location.origin + location.pathname,
  );
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(url, {
    method,
    body: isJson ? JSON.stringify(body) : body,
    headers: isJson ? { "content-type": "application/json" } : {},
  }).catch(() => {
    throw new Error(say("unreachable"));
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(response.status === 429 ? say("busy") : say("explain", detail));
}

export const get = async (path, query) => (await call("GET", path, { query })).json();
export const post = async (path, body, query) => (await call("POST", path, { body, query })).json();

export let about;
export async function loadAbout() {
  about ??= await get("model");
}

/** The language in which to name headings: the interface's, if the model has it. */
export const labels = () => (about.labels.includes(language) ? language : "en");

export const headingDetails = (id) => get(`mesh/${encodeURIComponent(id)}`, { labels: labels() });

export function indexAgain({ title, abstract, body, journal, year, language }, options) {
  const query = { language, labels: labels(), ...options };
  return post("index", { title, abstract, body, journal, year }, query);
}
