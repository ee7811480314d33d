// The protocol has no unknown values, so a function is sent a text in the place of each one. No single text would be safe, since
// the function might hash it into a name. Each unknown therefore has two, and what differs between the replies is unknown.

import { createHash } from "node:crypto";
import type { FieldPath } from "../../manifests/diagnostic.ts";
import { cached } from "../../model/collections.ts";
import type { JsonObject } from "../../model/json.ts";
import { isPlaceholder, knownLater, knownPartsOf } from "../../model/values.ts";
import { mapUnknowns, Unknown, type Value, type ValueObject } from "../value.ts";

export interface StandIn {
  readonly unknown: Unknown;
  readonly isUid: boolean;
  readonly tokens: readonly [first: string, second: string];
}

/** Whether to send the second text of a stand-in. */
export type Variant = (standIn: StandIn) => boolean;

const TOKEN = /[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[8b][\da-f]{3}-[\da-f]{12}|x[0-7]{15}|y[89a-f]{19}/g;

/** The two have no digit in common, so that a part of one differs from the same part of the other. */
function tokensOf(index: number, isUid: boolean): StandIn["tokens"] {
  const bytes = [...createHash("sha256").update(String(index)).digest()];
  const digits = (base: number): string => bytes.map((byte) => (base + (byte % 8)).toString(16)).join("");
  if (!isUid) return [`x${digits(0).slice(0, 15)}`, `y${digits(8).slice(0, 19)}`];
  const uuid = (base: number, variant: string): string =>
    digits(base).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12})$/, `$1-$2-4$3-${variant}$4-$5`);
  return [uuid(0, "8"), uuid(8, "b")];
}

/** The known parts of a text stay around the token, so that a function can still take an ARN apart. */
function textOf({ unknown, tokens }: StandIn, isSecond: boolean): string {
  const token = tokens[isSecond ? 1 : 0];
  const parts = knownPartsOf(unknown.text);
  return parts.length > 1 ? parts.join(token) : token;
}

/** A copy in which each unknown that has a value by now is that value. */
export function mapStillUnknown(
  value: Value | undefined,
  replace: (unknown: Unknown) => Value | undefined,
): Value | undefined {
  return mapUnknowns(value, (unknown) => {
    const read = unknown.at([]);
    return read instanceof Unknown ? replace(unknown) : mapStillUnknown(read, replace);
  });
}

/** The stand-ins of one request. They are numbered as they are met, so the same request is sent at each render. */
export class StandIns {
  readonly #byUnknown = new Map<Unknown, StandIn>();
  readonly #byToken = new Map<string, StandIn>();
  /** Reading an unknown can make new ones, and every variant must meet the same. */
  readonly #read = new Map<ValueObject, Value | undefined>();

  get all(): StandIn[] {
    return [...this.#byUnknown.values()];
  }

  substitute(value: ValueObject, variant: Variant): JsonObject {
    const read = cached(this.#read, value, () => mapStillUnknown(value, (unknown) => unknown));
    return mapUnknowns(read, (unknown, at) => {
      const standIn = cached(this.#byUnknown, unknown, () => this.#add(unknown, at));
      return textOf(standIn, variant(standIn));
    }) as JsonObject;
  }

  /** The unknown that was sent as these two texts, if there is one. */
  restore(first: string, second: string): Unknown | undefined {
    const [standIn] = this.foundIn(first);
    return standIn && textOf(standIn, false) === first && textOf(standIn, true) === second
      ? standIn.unknown
      : undefined;
  }

  foundIn(text: string): StandIn[] {
    return (text.match(TOKEN) ?? []).flatMap((token) => this.#byToken.get(token) ?? []);
  }

  /** With a placeholder for each stand-in. */
  conceal(text: string): string {
    return text.replace(TOKEN, (token) => {
      const placeholder = this.#byToken.get(token)?.unknown.text;
      if (placeholder === undefined) return token;
      return isPlaceholder(placeholder) ? placeholder : knownLater();
    });
  }

  #add(unknown: Unknown, at: FieldPath): StandIn {
    const { origins } = unknown;
    const isUid = at.at(-1) === "uid" || (origins.length > 0 && origins.every(({ path }) => path.at(-1) === "uid"));
    const standIn = { unknown, isUid, tokens: tokensOf(this.#byUnknown.size, isUid) };
    for (const token of standIn.tokens) this.#byToken.set(token, standIn);
    return standIn;
  }
}
