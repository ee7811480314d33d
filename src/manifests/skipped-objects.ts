import { addressOf } from "../model/address.ts";
import { asText, isObject, mappingIn } from "../model/json.ts";
import type { Dialect, ReferenceTarget } from "./dialect.ts";
import { controllerOf, Directory, type Referent, type Referring, referringIn } from "./references.ts";

interface SkippedObject extends Referent {
  readonly atProvider: Readonly<Record<string, unknown>>;
}

/** A field with no value of its own, whose `Ref` or `Selector` leads to a kind that evenkeel skips. */
export interface SkippedReference extends Pick<Referring, "ref" | "selector"> {
  readonly from: Referent;
  readonly field: string;
  readonly target: ReferenceTarget;
}

/** Gives the value in the status of the one object that a reference leads to. */
export type SkippedLookup = (reference: SkippedReference) => string | undefined;

type Change = (block: Record<string, unknown>) => object;

/** A copy of `value` in which `change` has been applied to the mapping at `path`, and to each item of a list on the way. */
function changeAt(value: unknown, path: readonly string[], change: Change): unknown {
  if (Array.isArray(value)) return value.map((item) => changeAt(item, path, change));
  if (!isObject(value)) return value;
  const [key, ...rest] = path;
  if (key === undefined) return change(value);
  return key in value ? { ...value, [key]: changeAt(value[key], rest, change) } : value;
}

/** The same for every mapping in `value`. */
function changeAll(value: unknown, change: Change): unknown {
  if (Array.isArray(value)) return value.map((item) => changeAll(item, change));
  if (!isObject(value)) return value;
  return change(Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, changeAll(inner, change)])));
}

/** Several matches give nothing, since guessing a key is worse than leaving it unverified. */
function valueIn(directory: Directory<SkippedObject>, reference: SkippedReference): string | undefined {
  const { from, target, ref, selector } = reference;
  // The target may be cluster-scoped even where the object that refers to it is not.
  const namespaces = new Set([undefined, (ref ?? selector)?.namespace ?? from.namespace]);
  const wanted = {
    value: undefined,
    ref: ref && { name: ref.name, policy: { resolution: "Optional" as const } },
    selector: selector && {
      matchLabels: mappingIn(selector, "matchLabels") as Record<string, string>,
      matchControllerRef: selector.matchControllerRef,
    },
  };
  const [match, second] = [...namespaces].flatMap(
    (namespace) => directory.lookUp({ ...from, namespace }, [target.kind], wanted)?.matches.slice(0, 2) ?? [],
  );
  const value = match !== undefined && second === undefined && directory.get(match)?.atProvider[target.output ?? "id"];
  return typeof value === "string" ? value : undefined;
}

/**
 * Looks among the objects of Crossplane's AWS kinds that are in the files, and that evenkeel skips. The output of
 * `kubectl get` includes their status. Undefined if there are none.
 */
export function lookupAmong(objects: readonly unknown[]): SkippedLookup | undefined {
  const entries = new Map<string, SkippedObject>();
  for (const object of objects.filter(isObject)) {
    const [, service] = /^(\w+)\.aws\./.exec(asText(object.apiVersion)) ?? [];
    if (service === undefined) continue;
    const metadata = mappingIn(object, "metadata");
    const kind = `${service}.${asText(object.kind)}`;
    const namespace = typeof metadata.namespace === "string" ? metadata.namespace : undefined;
    const address = addressOf(kind, asText(metadata.name), namespace);
    const labels = mappingIn(metadata, "labels") as Record<string, string>;
    // Two objects with one address are ambiguous, so neither gives a value.
    const atProvider = entries.has(address) ? {} : mappingIn(mappingIn(object, "status"), "atProvider");
    const controller = controllerOf(metadata.ownerReferences);
    entries.set(address, { address, kind, namespace, labels, controller, atProvider });
  }
  const directory = new Directory(entries.values());
  return entries.size > 0 ? (reference) => valueIn(directory, reference) : undefined;
}

/** A copy of `forProvider` or `initProvider` in which each unset field that refers to a skipped object has its value. */
export function fillFromSkipped(
  parameters: unknown,
  from: Referent,
  dialect: Pick<Dialect, "references" | "nestedReferences">,
  lookUp: SkippedLookup | undefined,
): unknown {
  if (!lookUp) return parameters;
  const filler =
    (field: string, targets: readonly ReferenceTarget[]): Change =>
    (block) => {
      const { ref, selector } = referringIn(block, field);
      // In a free-form field, no schema has checked them.
      if (!isObject(ref ?? selector)) return block;
      let value = block[field];
      for (const target of targets) if (target.skipped) value ??= lookUp({ from, field, target, ref, selector });
      return value === undefined || value === null ? block : { ...block, [field]: value };
    };
  let filled = parameters;
  for (const [path, targets] of Object.entries(dialect.references ?? {})) {
    const blocks = path.split(".");
    const field = blocks.pop() ?? "";
    filled = changeAt(filled, blocks, filler(field, targets));
  }
  for (const [field, targets] of Object.entries(dialect.nestedReferences ?? {}))
    filled = changeAll(filled, filler(field, targets));
  return filled;
}
