// Turns the replies to two sets of stand-ins into one, in which all that depends on a stand-in is unknown.

import type { FieldPath } from "../../manifests/diagnostic.ts";
import { append } from "../../model/collections.ts";
import { isObject, type Json, type JsonObject, sameJson } from "../../model/json.ts";
import { Unknown, type Value, type ValueObject } from "../value.ts";
import type { Answer, FunctionReply } from "./messages.ts";
import type { StandIn, StandIns, Variant } from "./stand-ins.ts";

/** The most further calls that are made to learn which unknown a computed value comes from. */
const MOST_PROBES = 16;

const memberOf = (outer: unknown, key: string | number): unknown =>
  typeof outer === "object" && outer !== null && Object.hasOwn(outer, key) ? Reflect.get(outer, key) : undefined;
const unknownsOf = (standIns: readonly StandIn[]): Unknown[] => standIns.map(({ unknown }) => unknown);

export class ReplyComparison {
  /** True once a value has needed a call that has yet to be made. */
  isPending = false;
  readonly #standIns: StandIns;
  readonly #first: FunctionReply;
  readonly #second: FunctionReply;
  readonly #ask: (variant: Variant) => Answer | undefined;
  #probes: { readonly varied: readonly StandIn[]; readonly answer: Answer | undefined }[] | undefined;

  constructor(
    standIns: StandIns,
    [first, second]: readonly [FunctionReply, FunctionReply],
    ask: (variant: Variant) => Answer | undefined,
  ) {
    this.#standIns = standIns;
    this.#first = first;
    this.#second = second;
    this.#ask = ask;
  }

  /** The mapping at a path of the replies, with the members that both have. */
  mappingAt(path: FieldPath): ValueObject {
    const [first, second] = [this.#first, this.#second].map((reply) => path.reduce(memberOf, reply) as JsonObject);
    return !first || first === second ? (first ?? {}) : this.#members(first, second ?? {}, path);
  }

  #members(first: JsonObject, second: JsonObject, path: FieldPath): ValueObject {
    const shared = Object.keys(first).filter((key) => Object.hasOwn(second, key));
    return Object.fromEntries(shared.map((key) => [key, this.#merge(first[key], second[key], [...path, key])]));
  }

  #merge(first: Json | undefined, second: Json | undefined, path: FieldPath): Value | undefined {
    if (typeof first === "string" && typeof second === "string") return this.#text(first, second, path);
    if (first === second) return first;
    if (Array.isArray(first) && Array.isArray(second) && first.length === second.length)
      return first.map((item, index) => this.#merge(item, second[index], [...path, index]) ?? null);
    // If the keys differ, one of them is computed from a stand-in, and so the whole mapping is unknown.
    if (isObject(first) && isObject(second) && sameJson(Object.keys(first), Object.keys(second)))
      return this.#members(first as JsonObject, second as JsonObject, path);
    return this.#computed(path);
  }

  #text(first: string, second: string, path: FieldPath): Value {
    const found = this.#standIns.foundIn(first);
    if (found.length === 0) return first === second ? first : this.#computed(path);
    const text = this.#standIns.conceal(first);
    if (text !== this.#standIns.conceal(second)) return this.#computed(path);
    return this.#standIns.restore(first, second) ?? Unknown.from(unknownsOf(found), text);
  }

  /** Naming every unknown as its origin would make resources wait for each other, so the origins are varied one at a time. */
  #computed(path: FieldPath): Unknown {
    this.#probes ??= this.#groups().map((varied) => ({ varied, answer: this.#ask((one) => varied.includes(one)) }));
    if (this.#probes.some(({ answer }) => !answer)) this.isPending = true;
    const value = path.reduce(memberOf, this.#first);
    const causes = this.#probes.filter(
      ({ answer }) => !(answer && "reply" in answer && sameJson(path.reduce(memberOf, answer.reply), value)),
    );
    return Unknown.from(unknownsOf(causes.length > 0 ? causes.flatMap(({ varied }) => varied) : this.#standIns.all));
  }

  #groups(): StandIn[][] {
    const groups = new Map<string, StandIn[]>();
    for (const standIn of this.#standIns.all) append(groups, JSON.stringify(standIn.unknown.origins), standIn);
    return groups.size > 1 && groups.size <= MOST_PROBES ? [...groups.values()] : [];
  }
}
