// Go's fmt.Sprintf, for the types that JSON decodes to. An unknown prints as its text, whatever the verb.

import { Unknown } from "../value.ts";
import { checkSize, Fault, joinWithinLimit } from "./fault.ts";
import { type GoValue, isSlice, sortedEntries, typeName } from "./value.ts";
import { type Flags, pad, printBool, printFloat, printInteger, printString } from "./verbs.ts";

/** Go's own limit on a width or a precision. */
const WIDEST = 1_000_000;

export interface Formatted {
  readonly text: string;
  /** The first of Go's complaints in the text, such as `%!d(string=x)`. */
  readonly complaint: string | undefined;
}

class Printer {
  complaint: string | undefined;
  readonly #format: string;
  readonly #operands: readonly GoValue[];
  #at = 0;
  #next = 0;
  #isReordered = false;
  #hasBadIndex = false;
  /** Kept so that a format full of `%[` is searched once. */
  #closingBracket = 0;

  constructor(format: string, operands: readonly GoValue[]) {
    this.#format = format;
    this.#operands = operands;
  }

  print(): string {
    let text = "";
    while (this.#at < this.#format.length) {
      text += this.#take(/[^%]*/y);
      if (this.#take(/%/y)) text += this.#directive();
      checkSize(text.length);
    }
    if (this.#isReordered || this.#next >= this.#operands.length) return text;
    const extra = joinWithinLimit(this.#operands.slice(this.#next), ", ", (operand) => this.#withType(operand, {}));
    return text + this.#complain(`%!(EXTRA ${extra})`);
  }

  #take(pattern: RegExp): string {
    pattern.lastIndex = this.#at;
    const text = pattern.exec(this.#format)?.[0] ?? "";
    this.#at += text.length;
    return text;
  }

  #complain(text: string): string {
    this.complaint ??= text;
    return text;
  }

  /** Reads `[n]`, and says whether it was there. */
  #index(): boolean {
    if (this.#format[this.#at] !== "[") return false;
    this.#isReordered = true;
    if (this.#closingBracket >= 0 && this.#closingBracket <= this.#at)
      this.#closingBracket = this.#format.indexOf("]", this.#at);
    const isClosed = this.#closingBracket >= 0 && this.#format.length - this.#at >= 3;
    const digits = isClosed ? this.#format.slice(this.#at + 1, this.#closingBracket) : "";
    this.#at = isClosed ? this.#closingBracket + 1 : this.#at + 1;
    const isNumber = /^\d+$/.test(digits);
    if (isNumber && Number(digits) >= 1 && Number(digits) <= this.#operands.length) this.#next = Number(digits) - 1;
    else this.#hasBadIndex = true;
    return isNumber;
  }

  #literalNumber(): number | undefined {
    const digits = this.#take(/\d*/y);
    if (Number(digits) > WIDEST)
      throw new Fault(`the format has a width or precision above the limit of ${WIDEST.toLocaleString("en-US")}`);
    return digits === "" ? undefined : Number(digits);
  }

  /** For `*`. */
  #operandNumber(): number | undefined {
    if (this.#next >= this.#operands.length) return undefined;
    const operand = this.#operands[this.#next++];
    return typeof operand === "bigint" && Math.abs(Number(operand)) <= WIDEST ? Number(operand) : undefined;
  }

  /** Reads what follows a `%`, and prints it. */
  #directive(): string {
    this.#hasBadIndex = false;
    const marks = this.#take(/[#0+\- ]*/y);
    let complaints = "";
    let followsIndex = this.#index();
    let width: number | undefined;
    let precision: number | undefined;
    if (this.#take(/\*/y)) {
      width = this.#operandNumber();
      if (width === undefined) complaints += this.#complain("%!(BADWIDTH)");
      followsIndex = false;
    } else {
      width = this.#literalNumber();
      if (followsIndex && width !== undefined) this.#hasBadIndex = true;
    }
    if (this.#take(/\.(?!$)/y)) {
      if (followsIndex) this.#hasBadIndex = true;
      followsIndex = this.#index();
      if (this.#take(/\*/y)) {
        precision = this.#operandNumber();
        if (precision !== undefined && precision < 0) precision = undefined;
        if (precision === undefined) complaints += this.#complain("%!(BADPREC)");
        followsIndex = false;
      } else precision = this.#literalNumber() ?? 0;
    }
    if (!followsIndex) this.#index();
    const verb = this.#take(/./suy);
    // With `%v`, `#` asks for Go's syntax and `+` for the names of fields.
    const isDefault = verb === "v" || verb === "w";
    const flags: Flags = {
      plus: marks.includes("+") && !isDefault,
      sharp: marks.includes("#") && !isDefault,
      goSyntax: marks.includes("#") && isDefault,
      minus: marks.includes("-") || (width ?? 0) < 0,
      space: marks.includes(" "),
      zero: marks.includes("0"),
      width: Math.abs(width ?? 0),
      precision,
    };
    return complaints + this.#verb(verb, flags);
  }

  #verb(verb: string, flags: Flags): string {
    if (verb === "") return this.#complain("%!(NOVERB)");
    if (verb === "%") return "%";
    if (this.#hasBadIndex) return this.#complain(`%!${verb}(BADINDEX)`);
    const operand = this.#operands[this.#next];
    if (operand === undefined) return this.#complain(`%!${verb}(MISSING)`);
    this.#next++;
    if (verb === "T" && operand === null) return pad("<nil>", flags);
    if (verb === "T") return printString(typeName(operand), "s", flags) ?? "";
    if (operand === null) return verb === "v" ? pad("<nil>", flags) : this.#badVerb(operand, verb, flags);
    if (verb === "p" && typeof operand === "object")
      throw new Fault("the verb %p prints an address in memory, which differs at each run");
    return verb === "w" ? this.#badVerb(operand, verb, flags) : this.#value(operand, verb, flags);
  }

  #withType(value: GoValue, flags: Flags): string {
    return value === null ? "<nil>" : `${typeName(value)}=${this.#value(value, "v", flags)}`;
  }

  #badVerb(value: GoValue, verb: string, flags: Flags): string {
    return this.#complain(`%!${verb}(${this.#withType(value, flags)})`);
  }

  #value(value: GoValue, verb: string, flags: Flags): string {
    if (value === null) return flags.goSyntax ? "interface {}(nil)" : "<nil>";
    if (value instanceof Unknown) return verb === "q" ? `"${value.text}"` : value.text;
    if (typeof value !== "object") return printScalar(value, verb, flags) ?? this.#badVerb(value, verb, flags);
    const print = (part: GoValue): string => this.#value(part, verb, flags);
    const separator = flags.goSyntax ? ", " : " ";
    const inside = isSlice(value)
      ? joinWithinLimit(value, separator, print)
      : joinWithinLimit(sortedEntries(value), separator, ([key, member]) => `${print(key)}:${print(member)}`);
    if (flags.goSyntax) return `${typeName(value)}{${inside}}`;
    return isSlice(value) ? `[${inside}]` : `map[${inside}]`;
  }
}

function printScalar(value: string | boolean | bigint | number, verb: string, flags: Flags): string | undefined {
  if (typeof value === "string") return printString(value, verb, flags);
  if (typeof value === "boolean") return printBool(value, verb, flags);
  return typeof value === "bigint" ? printInteger(value, verb, flags) : printFloat(value, verb, flags);
}

export function sprintf(format: string, operands: readonly GoValue[]): Formatted {
  const printer = new Printer(format, operands);
  const text = printer.print();
  return { text, complaint: printer.complaint };
}

/** As `%v` prints it. */
export const sprint = (value: GoValue): string => (typeof value === "string" ? value : sprintf("%v", [value]).text);
