// Gives fields the values that their references lead to, before a dialect translates them. That is for the targets that
// evenkeel may skip, and for every reference of a generated kind. Other references are followed by `translate` itself.

import type { Address } from "../model/address.ts";
import { abridged, partitionPoint } from "../model/collections.ts";
import { asText, isObject, mappingIn } from "../model/json.ts";
import { groupOf } from "../model/resource.ts";
import { knownLater } from "../model/values.ts";
import type { FieldPath } from "./diagnostic.ts";
import type { ReferenceTarget } from "./dialect.ts";
import type { InputCollector } from "./inputs.ts";
import type { ParsedObject } from "./parse-object.ts";
import { activeOf, type Directory, type ObjectRef, type ObjectSelector, type Referring } from "./references.ts";
import type { SkippedLookup } from "./skipped-objects.ts";

export interface ReferenceOptions {
  readonly lookUpSkipped?: SkippedLookup;
  /** Whether every object of a kind that could be skipped is served in an API group, so that a missing one is an error. */
  serves?(kind: string, group: string): boolean;
  /** What an object depended on at the last run, so that a selector with several matches keeps its choice. */
  earlierDependencies?(address: Address): readonly Address[];
}

type Block = Record<string, unknown>;
type Change = (block: Block, at: FieldPath) => object;

/** A copy of `value` in which `change` has been applied to the mapping at `path`, and to each item of a list on the way. */
function changeAt(value: unknown, path: readonly string[], change: Change, at: FieldPath): unknown {
  if (Array.isArray(value)) return value.map((item, position) => changeAt(item, path, change, [...at, position]));
  if (!isObject(value)) return value;
  const [key, ...rest] = path;
  if (key === undefined) return change(value, at);
  return key in value ? { ...value, [key]: changeAt(value[key], rest, change, [...at, key]) } : value;
}

/** The same for every mapping in `value`. */
function changeAll(value: unknown, change: Change, at: FieldPath): unknown {
  if (Array.isArray(value)) return value.map((item, position) => changeAll(item, change, [...at, position]));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, inner]) => [key, changeAll(inner, change, [...at, key])]);
  return change(Object.fromEntries(entries), at);
}

/** The one of a selector's sorted matches that an object takes: the one that it took before, or else the first. */
export function chooseAmong(
  matches: readonly Address[],
  earlier: () => readonly Address[] | undefined,
  warn: (message: string) => void,
): Address | undefined {
  if (matches.length <= 1) return matches[0];
  const isMatch = (other: Address): boolean => matches[partitionPoint(matches, (match) => match < other)] === other;
  const address = earlier()?.filter(isMatch).sort()[0] ?? matches[0];
  warn(`matches ${abridged(matches)}. It takes ${address}.`);
  return address;
}

/** One `Ref`, one member of `Refs`, or a `Selector`. */
interface Request extends Pick<Referring, "ref" | "selector"> {
  readonly field: string;
  readonly target: ReferenceTarget;
  /** From the object's root. */
  readonly at: FieldPath;
  /** True if the field has a value, and the policy `Always` outranks it. */
  readonly hasValue: boolean;
}

const OPTIONAL = { resolution: "Optional" } as const;
const isOptional = ({ ref, selector }: Request): boolean => (ref ?? selector)?.policy?.resolution === "Optional";

export class ReferenceFiller {
  readonly #object: ParsedObject;
  readonly #directory: Directory;
  readonly #options: ReferenceOptions;
  readonly #collector: InputCollector;

  constructor(object: ParsedObject, directory: Directory, options: ReferenceOptions, collector: InputCollector) {
    this.#object = object;
    this.#directory = directory;
    this.#options = options;
    this.#collector = collector;
  }

  /** A copy of `forProvider` or `initProvider`. A field whose reference leads to no value is left as it is. */
  fill(parameters: unknown, name: "forProvider" | "initProvider"): unknown {
    const { references = {}, nestedReferences = {} } = this.#object.dialect;
    let filled = parameters;
    for (const [path, targets] of Object.entries(references)) {
      const blocks = path.split(".");
      const change = this.#changeFor(blocks.pop() ?? "", targets);
      if (change) filled = changeAt(filled, blocks, change, ["spec", name]);
    }
    for (const [field, targets] of Object.entries(nestedReferences)) {
      const change = this.#changeFor(field, targets);
      if (change) filled = changeAll(filled, change, ["spec", name]);
    }
    return filled;
  }

  #changeFor(field: string, targets: readonly ReferenceTarget[]): Change | undefined {
    const target = targets.find(({ skipped, via }) => skipped || via);
    if (!target) return undefined;
    return (block, at) => {
      const requests = requestsIn(block, field, target, at);
      const values = requests.map((request) => this.#valuesOf(request) ?? (isOptional(request) ? [] : undefined));
      const all = values.flatMap((some) => some ?? []).map((value) => (target.prefix ?? "") + value);
      if (all.length === 0 || values.includes(undefined)) return block;
      return { ...block, [field]: target.via?.isList ? all : all[0] };
    };
  }

  #valuesOf(request: Request): readonly string[] | undefined {
    const { target, at, field, ref, selector, hasValue } = request;
    const [from, collector] = [this.#object, this.#collector];
    const takesAll = selector !== undefined && target.via?.isList === true;
    const matches = this.#servedMatches(request);
    const earlier = (): readonly Address[] | undefined => this.#options.earlierDependencies?.(from.address);
    const chosen = takesAll
      ? matches
      : (chooseAmong(matches, earlier, (text) => collector.report.warn(at, text)) ?? []);
    const served = [chosen].flat().map((address) => collector.id(address, target.output ?? "id", at));
    if (served.length > 0 && !takesAll) return served;

    if (this.#isServed(target)) {
      if (served.length > 0 || isOptional(request)) return served;
      const { missing } = this.#directory.lookUp(from, [target.kind], { value: undefined, ref, selector }) ?? {};
      collector.report.error(at, missing ?? "matches only this object itself. Give the value itself.", "missingTarget");
      return [knownLater()];
    }
    const { lookUpSkipped } = this.#options;
    const skipped = lookUpSkipped && !hasValue ? lookUpSkipped({ from, field, target, ref, selector }) : [];
    const all = skipped === undefined ? [] : [...served, skipped].flat();
    return all.length > 0 ? all : undefined;
  }

  /** A native kind's target may be in any of Crossplane's groups, and so is never known to be served. */
  #isServed({ kind, skipped, via }: ReferenceTarget): boolean {
    const group = groupOf(this.#object.dialect.apiVersion).replace(/^\w+/, kind.replace(/\..*/, ""));
    return !skipped || (via !== undefined && this.#options.serves?.(kind, group) === true);
  }

  /** In a free-form field, no schema has checked the reference. */
  #servedMatches({ target, ref, selector }: Request): readonly Address[] {
    const from = this.#object;
    const named = (ref ?? selector)?.namespace;
    const wanted = {
      value: undefined,
      ref: ref && { name: asText(ref.name), policy: OPTIONAL },
      selector: selector && {
        matchLabels: mappingIn(selector, "matchLabels") as Record<string, string>,
        matchControllerRef: selector.matchControllerRef,
        policy: OPTIONAL,
      },
    };
    const matchesIn = (namespace: string | undefined): readonly Address[] =>
      this.#directory
        .lookUp({ ...from, namespace }, [target.kind], wanted)
        ?.matches.filter((address) => ref !== undefined || address !== from.address) ?? [];
    if (target.via) return matchesIn(named ?? from.namespace);
    // As with a skipped target, it may be cluster-scoped, and in a cluster it may not be another namespace's.
    const near = named === undefined || named === from.namespace ? matchesIn(from.namespace) : [];
    return near.length > 0 || from.namespace === undefined || named !== undefined ? near : matchesIn(undefined);
  }
}

/** Crossplane's precedence applies to a list of references as a whole. */
function requestsIn(block: Block, field: string, target: ReferenceTarget, at: FieldPath): Request[] {
  const { ref: refName = `${field}Ref`, selector: selectorName = `${field}Selector`, isList } = target.via ?? {};
  if (block[refName] === undefined && block[selectorName] === undefined) return [];
  const refs = (isList ? [block[refName]].flat() : [block[refName]]).filter(isObject) as ObjectRef[];
  const selector = isObject(block[selectorName]) ? (block[selectorName] as ObjectSelector) : undefined;
  const given = block[field] ?? undefined;
  // Crossplane writes an empty value where it has none.
  const hasValue = given !== undefined && !(target.via && (given === "" || (Array.isArray(given) && !given.length)));
  const leading = refs.find(({ policy }) => policy?.resolve === "Always") ?? refs[0];
  const active = activeOf({ value: hasValue ? "" : undefined, ref: leading, selector });
  const request = { field, target, hasValue };
  if (!active) return [];
  if ("selector" in active) return [{ ...request, ref: undefined, selector, at: [...at, selectorName] }];
  return refs.map((ref, position) => ({
    ...request,
    ref,
    selector: undefined,
    at: [...at, refName, ...(isList ? [position] : [])],
  }));
}
