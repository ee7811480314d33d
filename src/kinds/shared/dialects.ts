import type * as z from "zod";
import type { Dialect, Family } from "../../manifests/dialect.ts";
import { type Block, listBlock, mappingBlock } from "../../manifests/field-schemas.ts";
import type { Referring } from "../../manifests/references.ts";
import { once } from "../../model/once.ts";
import type { Reference } from "../../model/resource.ts";
import type { Problem } from "../../model/step.ts";
import { worded } from "../../model/wording.ts";
import { region } from "./region.ts";

interface UpjetKind<Spec, Parameters> extends Pick<Dialect<Spec, Parameters>, "target" | "translate"> {
  /** Crossplane's cluster-scoped versions, or none if it lacks the kind. Only v1beta1 writes blocks as lists. */
  readonly versions: readonly ("v1beta1" | "v1beta2")[];
  /** All of `forProvider` but the region, which `initProvider` lacks. */
  fields(block: Block): z.ZodObject & z.ZodType<Omit<Parameters, "region">>;
}

/** A kind as Upjet's provider spells it, cluster-scoped and namespaced, and as evenkeel's own group does. */
export function upjetDialects<Spec, Parameters>({
  target,
  versions,
  fields,
  translate,
}: UpjetKind<Spec, Parameters>): Dialect<Spec>[] {
  const [service, kind = ""] = target.split(".");
  const dialect = (apiVersion: string, family: Family, block: Block): Dialect<Spec, Parameters> => {
    // Built at first use, since a run needs few of the dialects, and all of them would slow its start.
    const initial = once(() => fields(block));
    const whole = once(() => initial().extend({ region }) as z.ZodType as z.ZodType<Parameters>);
    return {
      target,
      apiVersion,
      kind,
      family,
      translate,
      get parameters(): z.ZodType<Parameters> {
        return whole();
      },
      get initialParameters(): z.ZodType {
        return initial();
      },
    };
  };
  return [
    dialect(`${service}.evenkeel.dev/v1beta1`, "evenkeel", mappingBlock),
    ...versions.map((version) =>
      dialect(`${service}.aws.upbound.io/${version}`, "upjet", version === "v1beta1" ? listBlock : mappingBlock),
    ),
    ...(versions.length > 0 ? [dialect(`${service}.aws.m.upbound.io/v1beta1`, "upjet-namespaced", mappingBlock)] : []),
  ];
}

/** A reference to a kind that is not served, unless the field has its own value or may go without. */
export function unservedReference(field: string, kind: string, { value, ref, selector }: Referring): Reference[] {
  const given = ref ?? selector;
  if (value !== undefined || !given || given.policy?.resolution === "Optional") return [];
  return [{ field, kind, target: ref ? `${kind}/${ref.name}` : `a ${kind} chosen by labels` }];
}

export function unresolvedProblem({ field, target, kind }: Reference): Problem {
  const orRead = ", or see status.notes. The operator reads only the groups in the chart's value readGroups";
  const orServe = kind === undefined ? "" : `, or have evenkeel manage that object with --serve ${kind}`;
  const remedy = `Set ${field} itself${worded({ cli: orServe, cluster: orRead })}.`;
  return { cause: `${field} is to come from ${target}, which has no value here`, remedy };
}

export function unresolvedNote(reference: Reference): string {
  return `${unresolvedProblem(reference).cause}, so it is unverified`;
}
