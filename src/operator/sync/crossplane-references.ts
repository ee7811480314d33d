import type { SkippedLookup, SkippedReference } from "../../manifests/skipped-objects.ts";
import type { Address } from "../../model/address.ts";
import { abridged, cached } from "../../model/collections.ts";
import { asText, canonicalJson, mappingIn } from "../../model/json.ts";
import { READABLE_KINDS } from "../crds/readable.ts";
import type { Query } from "../kube/objects.ts";
import type { CrossplaneWatcher, Match } from "../objects/crossplane-watcher.ts";
import type { Track } from "../objects/dependents.ts";
import type { Findings } from "../objects/findings.ts";
import { nameQuery } from "../objects/on-demand-watch.ts";

export interface ReferenceReader {
  readonly watcher: CrossplaneWatcher;
  readonly readGroups: readonly string[];
  /** Whether the operator serves a kind in a group. Its own objects have been searched already. */
  serves(kind: string, group: string): boolean;
  /** The object that is being read. One that it refers to reports its own faults. */
  readonly address: Address;
  readonly track: Track;
  readonly report: Findings["report"];
  /** Takes the first lists that are still unanswered. */
  readonly arriving: Promise<void>[];
}

/** `isUnreadable` means that the object may well have a value, which must then not be taken for missing. */
type Answer = { readonly value: string } | { readonly reason: string; readonly isUnreadable?: boolean };

const LABEL = /^([a-z0-9.-]{1,253}\/)?\w([\w.-]{0,61}\w)?=(\w([\w.-]{0,61}\w)?)?$/;

/** Undefined for labels that no object can have. In a free-form field, no schema has checked them. */
function queryOf({ ref, selector }: SkippedReference): Query | undefined {
  if (ref) return nameQuery(asText(ref.name));
  const labels = Object.entries(mappingIn(selector, "matchLabels")).map(([key, value]) => `${key}=${asText(value)}`);
  return labels.every((label) => LABEL.test(label)) ? { labelSelector: labels.sort().join(",") } : undefined;
}

function answerFrom([match, ...others]: readonly [Match, ...Match[]], { target }: SkippedReference): Answer {
  const names = [match, ...others].map(({ name }) => name).sort();
  if (others.length > 0) return { reason: `it matches more than one ${target.kind}: ${abridged(names)}. Choose one` };
  const { name, value } = match;
  return value === undefined
    ? { reason: `${target.kind}/${name} has no status.atProvider.${target.output} yet` }
    : { value };
}

function search(reader: ReferenceReader, reference: SkippedReference): Answer {
  const { from, target, ref, selector } = reference;
  const { namespace = from.namespace } = ref ?? selector ?? {};
  if (from.namespace !== undefined && namespace !== from.namespace)
    return { reason: `it may read a ${target.kind} only in the object's own namespace. Take out its namespace` };
  const query = queryOf(reference);
  if (!query) return { reason: "its matchLabels are not valid labels" };

  const apis = READABLE_KINDS.filter(
    (api) => api.target.kind === target.kind && api.target.output === target.output && (namespace || !api.namespaced),
  );
  if (apis.length === 0 || target.via?.isList)
    return { reason: `it leads to no ${target.kind} that the operator serves. Name that kind's group with --serve` };
  const controller = !ref && selector?.matchControllerRef ? (from.controller ?? "") : undefined;
  const results = apis
    .filter(({ group }) => reader.readGroups.includes(group))
    .map((api) => {
      const scope = api.namespaced ? asText(namespace) : undefined;
      return { api, ...reader.watcher.find({ api, namespace: scope, query, controller }, reader.track) };
    });
  reader.arriving.push(...results.flatMap(({ arriving }) => arriving ?? []));
  const [first, ...others] = results.flatMap(({ matches }) => matches);
  if (first) return answerFrom([first, ...others], reference);

  const refused = results.find(({ refusal }) => refusal !== undefined);
  if (refused) {
    const { api, refusal } = refused;
    const reason = `the operator cannot list ${api.plural}.${api.group}, which the chart's value readGroups grants. ${refusal}`;
    return { reason, isUnreadable: true };
  }
  const groups = apis.map(({ group }) => group);
  const isSearched = (group: string): boolean => reader.readGroups.includes(group) || reader.serves(target.kind, group);
  const [searched, unread] = [groups.filter(isSearched), groups.filter((group) => !isSearched(group))];
  const remedy = `add its group to the chart's value readGroups, or to --read-group: ${unread.join(" or ")}`;
  if (searched.length === 0)
    return { reason: `the operator does not read Crossplane's ${target.kind} objects. To let it, ${remedy}` };
  const missing = `no such ${target.kind} is in ${searched.join(" or ")}`;
  return { reason: unread.length > 0 ? `${missing}. If it is elsewhere, ${remedy}` : missing };
}

/** Answers one object's references from the status of Crossplane's objects. No answer changes once it has been given. */
export function crossplaneLookup(reader: ReferenceReader): SkippedLookup {
  const answers = new Map<string, Answer>();
  return (reference) => {
    const { from, field, ref, selector } = reference;
    const answer = cached(answers, canonicalJson([from.address, field, ref, selector]), () => {
      const found = search(reader, reference);
      if ("reason" in found && from.address === reader.address) {
        const message = `${field}${ref ? "Ref" : "Selector"} has no value: ${found.reason}`;
        reader.report[found.isUnreadable ? "error" : "warn"](["spec", "forProvider"], message);
      }
      return found;
    });
    return "value" in answer ? answer.value : undefined;
  };
}
