import { addressOf } from "../model/address.ts";
import { asText, isObject, mappingIn } from "../model/json.ts";
import { EXTERNAL_NAME } from "./annotations.ts";
import type { ReferenceTarget } from "./dialect.ts";
import { controllerOf, Directory, type Referent, type Referring } from "./references.ts";

interface SkippedObject extends Referent {
  readonly atProvider: Readonly<Record<string, unknown>>;
}

/** A field with no value of its own, whose `Ref` or `Selector` leads to a kind that evenkeel skips. */
export interface SkippedReference extends Pick<Referring, "ref" | "selector"> {
  readonly from: Referent;
  readonly field: string;
  readonly target: ReferenceTarget;
}

/** Gives the value of the one object that a reference leads to. For a list's selector, it gives those of all the matches. */
export type SkippedLookup = (reference: SkippedReference) => string | readonly string[] | undefined;

/** Several matches give nothing, since guessing a key is worse than leaving it unverified. */
function valueIn(directory: Directory<SkippedObject>, reference: SkippedReference): ReturnType<SkippedLookup> {
  const { from, target, ref, selector } = reference;
  const own = (ref ?? selector)?.namespace ?? from.namespace;
  // A native kind's target may be cluster-scoped even where the object that refers to it is not.
  const namespaces = new Set(target.via ? [own] : [undefined, own]);
  const takesAll = selector !== undefined && target.via?.isList;
  const wanted = {
    value: undefined,
    ref: ref && { name: ref.name, policy: { resolution: "Optional" as const } },
    selector: selector && {
      matchLabels: mappingIn(selector, "matchLabels") as Record<string, string>,
      matchControllerRef: selector.matchControllerRef,
    },
  };
  const values = [...namespaces]
    .flatMap((namespace) => {
      const matches = directory.lookUp({ ...from, namespace }, [target.kind], wanted)?.matches ?? [];
      return takesAll ? matches : matches.slice(0, 2);
    })
    .map((match) => directory.get(match)?.atProvider[target.output ?? "id"]);
  if (!values.every((value) => typeof value === "string")) return undefined;
  return takesAll ? values : values.length === 1 ? values[0] : undefined;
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
    const externalName = mappingIn(metadata, "annotations")[EXTERNAL_NAME] || undefined;
    const atProvider = entries.has(address)
      ? {}
      : { ...mappingIn(mappingIn(object, "status"), "atProvider"), externalName };
    const controller = controllerOf(metadata);
    entries.set(address, { address, kind, namespace, labels, controller, atProvider });
  }
  const directory = new Directory(entries.values());
  return entries.size > 0 ? (reference) => valueIn(directory, reference) : undefined;
}
