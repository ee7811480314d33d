const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "n", "\r": "r", "\t": "t", '"': '"', "\\": "\\" };
const GO_ESCAPES: Readonly<Record<string, string>> = { ...SHORT_ESCAPES, "\x07": "a", "\b": "b", "\f": "f", "\v": "v" };
/** What Go does not print as it is. */
const UNPRINTABLE = /["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;
/** A shorter text in another case, or a part of it in base64, would match by chance. */
export const DISTINCTIVE = 8;

function hexEscape(character: string, usesBytes = false): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, digits] = usesBytes && code < 0x80 ? ["x", 2] : code > 0xffff ? ["U", 8] : ["u", 4];
  return letter + code.toString(16).padStart(digits, "0");
}

/** As OpenTofu quotes the key in a resource's address. */
export function hclEscaped(text: string): string {
  return text.replace(UNPRINTABLE, (one) => `\\${SHORT_ESCAPES[one] ?? hexEscape(one)}`).replace(/([$%])\{/g, "$1$1{");
}

const jsonEscaped = (text: string): string => JSON.stringify(text).slice(1, -1);

const ESCAPINGS: readonly ((text: string) => string)[] = [
  jsonEscaped,
  hclEscaped,
  // Go's JSON, which `jsonencode` writes.
  (text) => jsonEscaped(text).replace(/[&<>\u2028\u2029]/g, (one) => `\\${hexEscape(one)}`),
  // JSON in ASCII, as Python writes it, and with its slashes escaped.
  (text) => jsonEscaped(text).replace(/[\u007f-\uffff]/g, (one) => `\\${hexEscape(one)}`),
  (text) => jsonEscaped(text).replaceAll("/", "\\/"),
  // Go's %q, which errors and provisioners use.
  (text) => text.replace(UNPRINTABLE, (one) => `\\${GO_ESCAPES[one] ?? hexEscape(one, true)}`),
];

function urlForms(text: string): string[] {
  const query = new URLSearchParams({ "": text }).toString().slice(1);
  const strict = query.replaceAll("*", "%2A").replaceAll("%7E", "~");
  const component = strict.replaceAll("+", "%20");
  return [query, strict, component, component.replace(/%(21|27|28|29|2A)/g, (one) => decodeURIComponent(one))];
}

const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** As the services that answer in XML quote it. */
function xmlForms(text: string): string[] {
  const escaped = text.replace(/[&<>"]/g, (one) => ENTITIES[one] ?? one);
  return [escaped, ...["&apos;", "&#39;"].map((apostrophe) => escaped.replaceAll("'", apostrophe))];
}

/** Within a longer text it may begin at any of three offsets, and its first and last digits depend on its neighbours. */
function base64Forms(text: string): string[] {
  const inner = [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(" ".repeat(offset) + text);
    return bytes.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  const forms = [Buffer.from(text).toString("base64"), ...inner.filter(({ length }) => length >= DISTINCTIVE)];
  return [...forms, ...forms.map((form) => form.replaceAll("+", "-").replaceAll("/", "_"))];
}

/** A value, and the ways in which APIs, OpenTofu and its common functions write it. */
export function printedFormsOf(value: string): Set<string> {
  const escaped = (texts: Iterable<string>): Set<string> =>
    new Set([...texts].flatMap((text) => [text, ...ESCAPINGS.map((escaping) => escaping(text))]));
  // OpenTofu normalises every string. A quoted text is often quoted again, as JSON in a command is.
  const forms = escaped(escaped([value, value.normalize()]));
  const distinctive = value.length >= DISTINCTIVE ? [value, Buffer.from(value).toString("hex")] : [];
  const cases = distinctive.flatMap((text) => [text.toUpperCase(), text.toLowerCase()]);
  return new Set([...forms, ...cases, ...urlForms(value), ...xmlForms(value), ...base64Forms(value)]);
}

/** None of a value's printed forms is shorter than this. */
export const shortestFormOf = (value: string): number => Math.min(value.length, value.normalize().length);
