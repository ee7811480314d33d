// The parts of Go's strings, strconv, encoding/base64 and hash/adler32 that work on text.

import { checkSize, Fault } from "./fault.ts";

const ESCAPES: Readonly<Record<number, string>> = { 7: "a", 8: "b", 9: "t", 10: "n", 11: "v", 12: "f", 13: "r" };

export const isPrintable = (character: string): boolean => /^[\p{L}\p{M}\p{N}\p{P}\p{S} ]$/u.test(character);

/** strconv.Quote, or QuoteRune if the mark is an apostrophe. */
export function quote(text: string, mark: '"' | "'", isAsciiOnly: boolean): string {
  const escaped = text.replace(/[^ -~]|["'\\]/gu, (character) => {
    if (character === mark || character === "\\") return `\\${character}`;
    const code = character.codePointAt(0) ?? 0;
    if (isPrintable(character) && (code < 0x80 || !isAsciiOnly)) return character;
    if (ESCAPES[code]) return `\\${ESCAPES[code]}`;
    const [letter, width] = code < 0x80 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return `\\${letter}${code.toString(16).padStart(width, "0")}`;
  });
  return mark + escaped + mark;
}

export const canBackquote = (text: string): boolean => !/[^\t -~\u0080-\uffff]|[`\ufeff]/.test(text);

const isOneCharacter = (text: string): boolean => [...text].length === 1;

/** Go maps each character to one character, so "ß" stays. */
export function toUpper(text: string): string {
  return text.replace(/[a-z]+|[^\p{ASCII}]/gu, (part) => {
    const upper = part.toUpperCase();
    if (part < "\u0080" || isOneCharacter(upper)) return upper;
    // Greek letters with an iota subscript have a capital of one character too, eight or nine places on.
    const near = [8, 9].map((step) => String.fromCodePoint((part.codePointAt(0) ?? 0) + step));
    return near.find((capital) => capital.toLowerCase() === part) ?? part;
  });
}

/** Go maps each character by itself, so a final sigma is not special. */
export function toLower(text: string): string {
  return text.replace(/[A-Z]+|[^\p{ASCII}]/gu, (part) => (part === "İ" ? "i" : part.toLowerCase()));
}

export function replaceAll(text: string, search: string, replacement: string): string {
  const parts = text.split(search);
  checkSize(text.length + (parts.length - 1) * (replacement.length - search.length));
  return parts.join(replacement);
}

/** Go demands the padding and ignores line breaks, where Node accepts almost anything. */
export function fromBase64(text: string): string {
  const joined = text.replace(/[\r\n]/g, "");
  if (joined.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(joined))
    throw new Fault("the text is not valid base64");
  return Buffer.from(joined, "base64").toString();
}

export function adler32(text: string): number {
  let [low, high] = [1, 0];
  for (const byte of Buffer.from(text)) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return high * 65536 + low;
}
