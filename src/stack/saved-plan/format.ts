import * as z from "zod";
import type { ReviewedPlan } from "../../engine/review/reviewed-plan.ts";

export const PLAN_KIND = "evenkeel-plan";
export const PLAN_FORMAT = 1;

/** What a plan was made against. It is only ever compared with the apply's own flags, and never used in their place. */
export interface PlanTarget {
  readonly state: string;
  /** Undefined if there was no state yet. */
  readonly stackId?: string;
  readonly sandbox: boolean;
  /** Digests of the endpoints that are not AWS's own: those of the run, and those of each ProviderConfig. */
  readonly endpoint: string;
  readonly providerConfigs: Readonly<Record<string, string>>;
}

/** The flags that chose what a plan covers. Paths are relative to the working folder. */
export interface PlanInputs {
  /** Empty if some of the input was in no file. */
  readonly files: readonly string[];
  readonly plugins?: readonly string[];
  readonly exclude?: readonly string[];
  readonly serve?: readonly string[];
  /** The addresses of functions are not kept, since a plan must not say what to dial. */
  readonly compose?: boolean;
  readonly prune?: boolean;
  readonly adopt?: readonly string[];
}

export interface SavedPlan extends ReviewedPlan {
  readonly kind: typeof PLAN_KIND;
  readonly format: typeof PLAN_FORMAT;
  /** Of the evenkeel that made it. Another may plan other steps for the same manifests. */
  readonly version: string;
  readonly target: PlanTarget;
  readonly inputs: PlanInputs;
}

const digest = z.string().regex(/^[\da-f]{16,64}$/, "expected a digest");
const texts = z.array(z.string());
const value = z.custom<null>((given) => given !== undefined, "is required");

const step = z.strictObject({
  id: z.string(),
  effect: z.enum(["create", "update", "delete"]),
  call: z.string(),
  summary: z.string(),
  changes: z.array(z.strictObject({ path: z.string(), from: value, to: value })),
  loses: z.string().optional(),
  provisional: z.boolean().optional(),
  commit: z.string().optional(),
  follows: z.boolean().optional(),
  content: digest.optional(),
});

const resource = z.strictObject({
  address: z.string(),
  action: z.enum(["none", "create", "adopt", "update", "replace", "delete", "blocked"]),
  steps: z.array(step),
  location: z.string().optional(),
  name: z.string().optional(),
  manifest: z.strictObject({ spec: digest, policies: digest, sources: digest, secrets: digest.optional() }).optional(),
  hasUnknownInputs: z.boolean().optional(),
  knownInputs: z.record(z.string(), digest).optional(),
  record: digest,
  instance: digest.optional(),
});

export const savedPlanSchema: z.ZodType<SavedPlan> = z.strictObject({
  kind: z.literal(PLAN_KIND),
  format: z.literal(PLAN_FORMAT),
  version: z.string(),
  id: digest,
  keyId: digest.optional(),
  target: z.strictObject({
    state: z.string(),
    stackId: z.string().optional(),
    sandbox: z.boolean(),
    endpoint: digest,
    providerConfigs: z.record(z.string(), digest),
  }),
  inputs: z.strictObject({
    files: texts,
    plugins: texts.optional(),
    exclude: texts.optional(),
    serve: texts.optional(),
    compose: z.boolean().optional(),
    prune: z.boolean().optional(),
    adopt: texts.optional(),
  }),
  resources: z.array(resource),
  moves: z.array(z.strictObject({ from: z.string(), to: z.string(), record: digest })),
});

/** Goes by how the file begins, so that one which was cut short counts too. */
export function isSavedPlan(text: string): boolean {
  return /^\s*\{\s*"kind":\s*"evenkeel-plan"/.test(text);
}
