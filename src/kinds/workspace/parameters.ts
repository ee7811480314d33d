import * as z from "zod";
import type { ConfigDialect } from "../../manifests/config-sources.ts";
import { choice, fields, text } from "../../manifests/field-schemas.ts";
import type { JsonObject } from "../../model/json.ts";

const keyRef = z.strictObject({ namespace: z.string().optional(), name: z.string(), key: z.string() });
const keyRefs = { configMapKeyRef: keyRef.optional(), secretKeyRef: keyRef.optional() };
const format = choice(["HCL", "JSON"]);
const argumentList = z.array(z.string());

export const workspaceFields = fields({
  entrypoint: text,
  inlineFormat: format,
  vars: z.array(
    z.strictObject({
      key: z.string().regex(/^[\p{L}_][\p{L}\p{N}_-]*$/u, "is not a variable name"),
      value: z.string(),
    }),
  ),
  varmap: z.record(z.string(), z.unknown()) as z.ZodType<JsonObject>,
  varFiles: z.array(
    z.strictObject({ source: z.enum(["ConfigMapKey", "SecretKey"]), format: format.optional(), ...keyRefs }),
  ),
  env: z.array(
    z.strictObject({
      name: z.string().regex(/^[^=\0]+$/, "is not a variable name"),
      value: z.string().optional(),
      ...keyRefs,
    }),
  ),
  initArgs: argumentList,
  planArgs: argumentList,
  applyArgs: argumentList,
  destroyArgs: argumentList,
  remotePullPolicy: choice(["Always", "IfNotPresent"]),
  retryAfter: text,
  // Progress always streams.
  enableTerraformCLILogging: z.boolean(),
  enableTofuCLILogging: z.boolean(),
}).extend({ source: z.enum(["Inline", "Remote", "Flux"]), module: z.string() });

export type WorkspaceParameters = z.infer<typeof workspaceFields>;

const SOURCE_FIELDS = { Secret: "secretRef", Environment: "env", Filesystem: "fs" } as const;

const credentialFile = z
  .strictObject({
    filename: z.string().regex(/^(?!\.\.?$)[^/\\\0]+$/, "must be a plain file name, with no folder"),
    source: z.enum(["None", "Secret", "Environment", "Filesystem"]),
    secretRef: keyRef.optional(),
    env: z.strictObject({ name: z.string() }).optional(),
    fs: z.strictObject({ path: z.string() }).optional(),
  })
  .superRefine((file, context) => {
    const field = file.source === "None" ? undefined : SOURCE_FIELDS[file.source];
    if (field && !file[field])
      context.addIssue({ code: "custom", path: [field], message: `is required with source: ${file.source}` });
  });

const configSpec = fields({
  configuration: text,
  backendFile: text,
  pluginCache: z.boolean(),
  credentials: z.array(credentialFile),
});

export type WorkspaceConfig = z.infer<typeof configSpec>;

export const GROUPS = [
  { group: "tf.evenkeel.dev", family: "evenkeel", prefers: "tofu" },
  { group: "tf.upbound.io", family: "upjet", prefers: "terraform" },
  { group: "tf.m.upbound.io", family: "upjet-namespaced", prefers: "terraform" },
  { group: "opentofu.upbound.io", family: "upjet", prefers: "tofu" },
  { group: "opentofu.m.upbound.io", family: "upjet-namespaced", prefers: "tofu" },
] as const;

export const workspaceConfigDialects = GROUPS.flatMap(({ group, family }) =>
  (family === "upjet" ? ["ProviderConfig"] : ["ProviderConfig", "ClusterProviderConfig"]).map(
    (kind): ConfigDialect<WorkspaceConfig> => ({
      provider: "tf",
      apiVersion: `${group}/v1beta1`,
      kind,
      namespaced: family !== "upjet" && kind === "ProviderConfig",
      spec: configSpec,
      hostAccessOf: ({ credentials = [] }) => {
        const at = credentials.findIndex(({ source }) => source === "Environment" || source === "Filesystem");
        return at < 0 ? undefined : ["credentials", at, "source"];
      },
    }),
  ),
);
