import { Fault } from "../../src/compose/go/fault.ts";
import { legacyResources, patchAndTransform } from "../../src/compose/patches/index.ts";
import { ENVIRONMENT_KEY } from "../../src/compose/step.ts";
import { Unknown } from "../../src/compose/value.ts";

export const FORMS = ["function", "legacy"];
export const BASE = { apiVersion: "sqs.aws.upbound.io/v1beta1", kind: "Queue" };

export function orError(run) {
  try {
    return run();
  } catch (error) {
    if (error instanceof Fault) return "ERROR";
    throw error;
  }
}

/** So that changing an input throws. */
export function frozen(value) {
  if (typeof value === "object" && value !== null)
    for (const member of Object.values(Object.freeze(value))) frozen(member);
  return value;
}

export const later = (from) => new Unknown([{ from, path: ["status"] }], `(known later: ${from})`);

export function render(
  form,
  input,
  { composite = {}, observed = {}, existing = Object.keys(observed), desired = {}, environment } = {},
) {
  return (form === "function" ? patchAndTransform : legacyResources)(
    frozen({
      input,
      at: ["spec"],
      observed: { composite, resources: new Map(Object.entries(frozen(observed))), existing: new Set(existing) },
      desired: { composite: {}, resources: new Map(Object.entries(frozen(desired))) },
      context: environment ? { [ENVIRONMENT_KEY]: environment } : {},
    }),
  );
}

export const queueWith = (patches, more = {}) => ({ resources: [{ name: "queue", base: BASE, patches, ...more }] });

/** Renders one resource. */
export function patched(form, patches, { spec, ...state } = {}) {
  const response = render(form, queueWith(patches, { base: { ...BASE, spec } }), state);
  return { ...response, spec: response.desired.resources.get("queue")?.resource.spec };
}

export const text = (type, options) => ({ type: "string", string: { type, ...options } });
export const format = (fmt) => text("Format", { fmt });
export const combine = (fmt, ...paths) => ({
  strategy: "string",
  string: { fmt },
  variables: paths.map((fromFieldPath) => ({ fromFieldPath })),
});
