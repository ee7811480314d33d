// Reads just enough of HCL to find its strings and to split a body into attributes and blocks. OpenTofu itself parses
// and evaluates it, so invalid text is no error here.

/** An attribute, or a block with its labels. */
export interface Item {
  readonly name: string;
  readonly labels: readonly string[];
  /** The expression, or the block's body. */
  readonly text: string;
}

interface Span {
  readonly start: number;
  readonly end: number;
  /** The decoded string. Undefined for a comment. */
  readonly value?: string;
}

const ESCAPED: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };
const withoutTemplateEscapes = (text: string): string => text.replace(/([$%])\1\{/g, "$1{");

function decoded(quoted: string): string {
  return withoutTemplateEscapes(quoted).replace(
    /\\(?:u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/g,
    (_all, short?: string, long?: string, other: string = "") =>
      other ? (ESCAPED[other] ?? other) : String.fromCodePoint(Number.parseInt(short ?? long ?? "", 16)),
  );
}

function matchFrom(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

/** The position after the closing quote. An interpolation may hold braces and further strings. */
function endOfString(text: string, from: number): number {
  const [inString, inCode] = [/\\.|([$%])\1\{|[$%]\{|["\n]/g, /["{}]/g];
  const open = ['"'];
  let at = from;
  while (open.length > 0) {
    const isInString = open.at(-1) === '"';
    const match = matchFrom(isInString ? inString : inCode, text, at);
    if (!match) return text.length;
    const [token] = match;
    at = match.index + token.length;
    if (isInString ? token === '"' || token === "\n" : token === "}") open.pop();
    else if (!isInString || /^[$%]\{$/.test(token)) open.push(token);
  }
  return at;
}

/** The first line that has only the marker. */
function endOfHeredoc(text: string, from: number, marker: string): RegExpExecArray | null {
  const lineOfOneWord = /^[ \t]*(\S+)[ \t]*$/gm;
  let line = matchFrom(lineOfOneWord, text, from);
  while (line && line[1] !== marker) line = lineOfOneWord.exec(text);
  return line;
}

function* spansOf(text: string): Generator<Span> {
  const opening = /"|<<-?([\p{L}_][\p{L}\p{N}_-]*)\r?\n|#.*|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/gu;
  for (let match = opening.exec(text), end = 0; match; match = matchFrom(opening, text, end)) {
    const [start, [token, marker]] = [match.index, match];
    const inner = start + token.length;
    if (token === '"') {
      end = endOfString(text, inner);
      yield { start, end, value: decoded(text.slice(inner, end).replace(/"$/, "")) };
    } else if (marker !== undefined) {
      const closing = endOfHeredoc(text, inner, marker);
      end = closing ? closing.index + closing[0].length : text.length;
      yield { start, end, value: withoutTemplateEscapes(text.slice(inner, closing?.index)) };
    } else {
      end = inner;
      yield { start, end };
    }
  }
}

/** Every quoted string and heredoc that is not a key, decoded. */
export function stringsIn(text: string): string[] {
  const keyEnd = /\s*[:=]/y;
  return [...spansOf(text)].flatMap(({ end, value }) =>
    value === undefined || matchFrom(keyEnd, text, end) ? [] : value,
  );
}

/** Text of the same length, in which no string or comment has a bracket or a line break. */
function masked(text: string): string {
  let [result, at] = ["", 0];
  for (const { start, end, value } of spansOf(text)) {
    result += text.slice(at, start) + (value === undefined ? " " : "_").repeat(end - start);
    at = end;
  }
  return result + text.slice(at);
}

/** The top level of a file or of a block's body. */
export function itemsIn(body: string): Item[] {
  const mask = `${masked(body)}\n`;
  const items: Item[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of mask.matchAll(/[{[()\]}\n]/g)) {
    if (token !== "\n") depth = Math.max(0, depth + ("{[(".includes(token) ? 1 : -1));
    if (token !== "\n" || depth > 0) continue;
    const statement = mask.slice(start, index);
    const [from, split] = [start + statement.search(/\S/), start + statement.search(/[={]/)];
    if (split >= start) {
      const [name = "", ...labels] = body.slice(from, split).match(/[\p{L}\p{N}_-]+/gu) ?? [];
      const end = mask[split] === "{" ? start + statement.lastIndexOf("}") : index;
      items.push({ name, labels, text: body.slice(split + 1, end).trim() });
    }
    start = index + 1;
  }
  return items;
}
