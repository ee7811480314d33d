// While a program runs, an output stands in text as a token. Each becomes a `${ref:…}` once its resource is declared.

import { createHash } from "node:crypto";
import { inspect } from "node:util";
import { escapedText, SECRET_SIGN, SIGN } from "../manifests/templates.ts";

const OPENING = "\u27e6EvenkeelOutput ";
/** Splitting an ARN at its colons must give pieces of the token, and not undefined, which would leave a field out. */
const CLOSING = `${":\u27e6".repeat(7)}\u27e7`;
const TOKEN = new RegExp(`(${OPENING}[^\u27e6\u27e7]+${CLOSING})`);
/** What is left of a token that has been cut, escaped or put in another case. */
const REMAINS = /evenkeeloutput|[\u27e6\u27e7]/i;
/** The opening in hex, and in base64 at each of the three places where it may begin. */
const ENCODED = [
  Buffer.from(OPENING).toString("hex"),
  ...[1, 2, 3].map((from) => Buffer.from(OPENING.slice(from)).toString("base64").slice(0, 16)),
];
/** Stands for a quotation mark, which JSON.stringify would escape. */
const QUOTE = "\u27e8";
/** Shared with any other copy of evenkeel in the process. */
const TARGET = Symbol.for("evenkeel.output");

/** The text that stands for a secret, which may have outputs in it. */
export const SECRET_TEXT: unique symbol = Symbol.for("evenkeel.secret");
const SECRET_TARGET = "secret ";

/** A mistake in a program. Its message says how to fix it. */
export class ProgramError extends Error {}

/** The checksum keeps a `replace` on the text from turning it into some other output. */
function tokenOf(target: string): string {
  const checksum = createHash("sha256").update(target).digest("hex").slice(0, 8);
  return `${OPENING}${target.replaceAll('"', QUOTE)} ${checksum}${CLOSING}`;
}

function targetOf(token: string): string | undefined {
  const target = token.slice(OPENING.length, token.lastIndexOf(" ")).replaceAll(QUOTE, '"');
  return tokenOf(target) === token ? target : undefined;
}

export const secretTokenOf = (id: number): string => tokenOf(SECRET_TARGET + id);

/** A text's tokens, and what lies between them. */
export const piecesOf = (text: string): string[] => text.split(TOKEN).filter(Boolean);

function stepTo(key: string): string {
  if (/^\d+$/.test(key)) return `[${key}]`;
  if (/["}\\\u27e6-\u27e8]/.test(key)) throw new ProgramError(`An output cannot have the key ${JSON.stringify(key)}.`);
  return /^[\w-]+$/.test(key) ? `.${key}` : `["${key}"]`;
}

/** The output at a path of a resource's `atProvider`. Its properties are outputs too. */
export function outputAt(address: string, keys: readonly string[]): object {
  const pathOf = (path: readonly string[]): string => `${address}#${path.map(stepTo).join("").replace(/^\./, "")}`;
  const refuse = (use: string, path = keys): never => {
    throw new ProgramError(
      `${pathOf(path)} is an output, which has no value while the program runs, so ${use}. Give it whole, or in a template string.`,
    );
  };
  // console.log looks behind the proxy.
  const shown = Object.assign(() => undefined, { [inspect.custom]: () => `[output ${pathOf(keys)}]` });
  return new Proxy(shown, {
    apply: () => refuse(`it has no ${keys.at(-1)}()`, keys.slice(0, -1)),
    ownKeys: () => refuse("it has no keys to go through or spread"),
    get: (_, key) => {
      if (key === TARGET) return pathOf(keys);
      if (key === Symbol.toPrimitive)
        return (hint: string) => (hint === "string" ? tokenOf(pathOf(keys)) : refuse("it cannot be added or compared"));
      if (key === "toJSON") return () => tokenOf(pathOf(keys));
      if (key === Symbol.iterator || key === "length") refuse("it has no length and no items to go through");
      return typeof key === "symbol" || key === "then" ? undefined : outputAt(address, [...keys, key]);
    },
  });
}

/** The text that stands for an output or a secret. Undefined for any other value. */
export function textOfOutput(value: unknown): string | undefined {
  if (typeof value !== "function") return undefined;
  const target: unknown = Reflect.get(value, TARGET);
  return typeof target === "string" ? tokenOf(target) : Reflect.get(value, SECRET_TEXT);
}

export function holdsOutput(text: string): boolean {
  return REMAINS.test(text) || ENCODED.some((opening) => text.includes(opening));
}

/** The same text in a manifest's notation. */
export function templateOf(text: string, field: string): string {
  const pieces = text.split(TOKEN).map((piece, at, all) => {
    const target = at % 2 === 1 ? targetOf(piece) : undefined;
    // `withNamedSecrets` gives it its real name and key.
    if (target?.startsWith(SECRET_TARGET)) return `${SECRET_SIGN}program#${target.slice(SECRET_TARGET.length)}}`;
    if (target !== undefined) return `${SIGN}${target}}`;
    if (holdsOutput(piece))
      throw new ProgramError(
        `${field} holds an output that has been changed as text. It has no value while the program runs, so leave it whole.`,
      );
    if (piece.endsWith("$") && at < all.length - 1)
      throw new ProgramError(
        `${field} has a $ just before an output, which a manifest cannot say. Put something between them.`,
      );
    if (piece.lastIndexOf(SIGN) > piece.lastIndexOf("}") && at < all.length - 1)
      throw new ProgramError(
        `${field} has an output inside the text ${SIGN}…}, which a manifest cannot say. Give the output by itself.`,
      );
    return escapedText(piece);
  });
  return pieces.join("");
}
