// The server's refusals in French. It words them in English, as the command line does.

/** Messages that stand alone. `$1` is the pattern's first group. */
const WHOLE = [
  [/^no such batch/, "Ce lot n’existe plus."],
  [/^no such record/, "Cette notice n’existe pas, ou son lot a été supprimé."],
  [/^no such heading|^'.*' is not a heading/, "Ce descripteur manque au MeSH de ce modèle."],
  [/^a batch holds at most/, "Ce lot est trop gros. Divisez-le, ou utilisez « meshwright index »."],
  [/^the files hold no records/, "Ces fichiers ne contiennent aucune notice."],
  [/^Too many files.* (\d+)/, "Un lot ne peut dépasser $1 fichiers."],
  [/^(.*) does not allow the qualifier/, "« $1 » n’admet pas ce qualificatif."],
  [/^(.*) is never a major topic/, "« $1 » n’est jamais un sujet majeur."],
  [/^this record could not be indexed/, "Cette notice n’a pas pu être indexée, donc pas relue."],
  [
    /^its language is '(\w+)'/,
    "Sa langue ($1) n’est ni le français ni l’anglais. Si c’est une erreur, déposez-la de nouveau " +
      "après avoir choisi la langue.",
  ],
  [/^its text is longer|^.{0,20}Too Large/i, "Ce texte est trop long."],
  [/^give the server's token/, "Le jeton du serveur est requis. Rechargez la page pour le saisir."],
  [/^the server failed/, "Le serveur a rencontré une erreur. Consultez son journal."],
];

/** What may follow "file, place: ". The first that matches holds. */
const CAUSES = [
  [/no text layer/, "ce PDF ne contient que des images. Passez-le à l’OCR, avec ocrmypdf par exemple."],
  [/needs a password/, "ce PDF est protégé. Enregistrez-en une copie sans mot de passe."],
  [/cannot be used for reviews \((.*)\)/, "le fichier des relectures est inaccessible ($1)."],
  [/no column is called (.*?);/, "la colonne $1 est absente."],
  [/no column of text|no title, abstract or text/, "aucun champ de texte n’est reconnu."],
  [/valid JSON|JSON (object|array)|above the JSON/, "le JSON est mal formé. Corrigez-le."],
  [/malformed XML|start tag/, "le XML est mal formé. Corrigez-le, ou exportez-le de nouveau."],
  [/braces or quotes/, "une accolade ou un guillemet n’est pas refermé. Corrigez la notice."],
  [/^expected /i, "un champ n’a pas le type attendu. Corrigez la notice."],
  [/truncated|damaged/, "le fichier est tronqué ou abîmé. Exportez-le ou téléchargez-le de nouveau."],
  [/is empty|holds no (text|record)/, "le fichier est vide. Exportez-le de nouveau."],
  [/packed with/, "le fichier est compressé. Décompressez-le d’abord."],
  [/zip archive/, "c’est une archive ou un document de traitement de texte. Déposez un PDF, un texte ou un classeur XLSX."],
  [/is binary/, "ce format est inconnu. Déposez un PDF, un texte en UTF-8, ou un fichier RIS, CSV ou XLSX."],
  [/another encoding/, "des encodages s’y mélangent. Enregistrez le fichier en UTF-8."],
  [/quotation mark/, "un guillemet n’est pas refermé. Corrigez la ligne."],
  [/cells under/, "il y a plus de cellules que de colonnes. Mettez entre guillemets le texte qui contient le séparateur."],
  [/PMIDs but no text/, "ce sont des PMID sans texte. Exportez les notices depuis PubMed."],
  [/Format: PubMed/, "cet export n’a pas de champs. Dans PubMed, choisissez le format « PubMed »."],
  [/as RIS/, "ce format n’est pas lu. Exportez plutôt en RIS."],
  [/limit|more than|longer than|nested/, "le contenu dépasse la taille permise. Divisez-le."],
];

const PLACES = {
  line: "ligne",
  row: "ligne",
  record: "notice",
  "after record": "après la notice",
  sheet: "feuille",
};
const PLACE = new RegExp(`(?<=, )(${Object.keys(PLACES).join("|")})(?= )`, "g");

function translated(table, text) {
  const [pattern, french] = table.find(([pattern]) => pattern.test(text)) ?? [];
  return french?.replace("$1", () => text.match(pattern)[1]);
}

/** A rare refusal that is not listed keeps its English words, rather than lose its cause. */
export function inFrench(message) {
  const [, source, problem = ""] = message.match(/^(.+?): (.*)/) ?? [];
  const cause = translated(CAUSES, problem);
  const place = source?.replace(PLACE, (word) => PLACES[word]);
  return (
    translated(WHOLE, message) ??
    (cause ? `${place} : ${cause}` : `Refus du serveur (en anglais) : ${message}`)
  );
}
