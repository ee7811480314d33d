import * as z from "zod";
import type { ConfigDialect } from "../../manifests/config-sources.ts";
import { choice, fields, keyRef, text } from "../../manifests/field-schemas.ts";
import type { JsonObject } from "../../model/json.ts";

const secretRef = keyRef.optional().describe("The key of a Secret that holds it.");
const keyRefs = {
  configMapKeyRef: keyRef.optional().describe("The key of a ConfigMap that holds it."),
  secretKeyRef: secretRef,
};
const format = choice(["HCL", "JSON"]).describe("HCL, the default, or JSON.");
const argumentsOf = (command: string): z.ZodArray<z.ZodString> =>
  z.array(z.string()).describe(`Further options for ${command}.`);
const logging = z.boolean().describe("Has no effect: progress is always logged.");

const variable = z.strictObject({
  key: z
    .string()
    .regex(/^[\p{L}_][\p{L}\p{N}_-]*$/u, "is not a variable name")
    .describe("Its key."),
  value: z.string().describe("Its value."),
});
const variableFile = z.strictObject({
  source: z.enum(["ConfigMapKey", "SecretKey"]).describe("Whether the file is in a ConfigMap or a Secret."),
  format: format.optional(),
  ...keyRefs,
});
const environmentVariable = z.strictObject({
  name: z
    .string()
    .regex(/^[^=\0]+$/, "is not a variable name")
    .describe("Its name."),
  value: z.string().optional().describe("Its value."),
  ...keyRefs,
});

export const workspaceFields = fields({
  entrypoint: text.describe("The folder of the repository to run in."),
  inlineFormat: format,
  vars: z.array(variable).describe("Variables, as text."),
  varmap: z.record(z.string(), z.unknown()).describe("Variables, of any type.") as z.ZodType<JsonObject>,
  varFiles: z.array(variableFile).describe("Files of variables, from ConfigMaps and Secrets."),
  env: z.array(environmentVariable).describe("The tool's environment variables."),
  initArgs: argumentsOf("init"),
  planArgs: argumentsOf("plan"),
  applyArgs: argumentsOf("apply"),
  destroyArgs: argumentsOf("destroy"),
  remotePullPolicy: choice(["Always", "IfNotPresent"]).describe(
    "Always fetches at each poll. IfNotPresent fetches once.",
  ),
  retryAfter: text.describe("How long to leave it alone after a failure, such as 30m, or never."),
  enableTerraformCLILogging: logging,
  enableTofuCLILogging: logging,
}).extend({
  source: z
    .enum(["Inline", "Remote", "Flux"])
    .describe("Inline if module is the module's text, Remote if it is a Git address."),
  module: z.string().describe("The module's text, or its Git address."),
});

export type WorkspaceParameters = z.infer<typeof workspaceFields>;

const SOURCE_FIELDS = { Secret: "secretRef", Environment: "env", Filesystem: "fs" } as const;

const credentialFile = z
  .strictObject({
    filename: z
      .string()
      .regex(/^(?!\.\.?$)[^/\\\0]+$/, "must be a plain file name, with no folder")
      .describe("The name of the file, which is written beside the module."),
    source: z.enum(["None", "Secret", "Environment", "Filesystem"]).describe("The kind of place that they come from."),
    secretRef,
    env: z
      .strictObject({ name: z.string().describe("Its name.") })
      .optional()
      .describe("The environment variable that holds them."),
    fs: z
      .strictObject({ path: z.string().describe("The file's path.") })
      .optional()
      .describe("The file that holds it."),
  })
  .superRefine((file, context) => {
    const field = file.source === "None" ? undefined : SOURCE_FIELDS[file.source];
    if (field && !file[field])
      context.addIssue({ code: "custom", path: [field], message: `is required with source: ${file.source}` });
  });

const configSpec = fields({
  configuration: text.describe("HCL to put beside each module, such as providers and a backend."),
  backendFile: text.describe("The settings of a backend that the configuration leaves open."),
  pluginCache: z.boolean().describe("Whether providers are downloaded once for all Workspaces, as by default."),
  credentials: z.array(credentialFile).describe("Where the credentials come from."),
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
      description: "The configuration, backend and credential files that Workspaces share.",
      spec: configSpec,
      hostAccessOf: ({ credentials = [] }) => {
        const at = credentials.findIndex(({ source }) => source === "Environment" || source === "Filesystem");
        return at < 0 ? undefined : ["credentials", at, "source"];
      },
    }),
  ),
);
