import { posix } from "node:path";
import { describeKey, type KeyRef, type ProviderConfig } from "../../manifests/config-sources.ts";
import type { FieldPath } from "../../manifests/diagnostic.ts";
import type { Declaration, Translation } from "../../manifests/dialect.ts";
import { SECOND } from "../../model/clock.ts";
import { parseDuration } from "../../model/duration.ts";
import { digestOf } from "../../model/json.ts";
import type { RetryPolicy } from "../../model/resource.ts";
import { secretKeyIn } from "../../model/sensitive.ts";
import { inTheFiles } from "../../model/wording.ts";
import { type Arguments, readArguments } from "./arguments.ts";
import type { WorkspaceConfig, WorkspaceParameters } from "./parameters.ts";
import { type GitSource, parseGitSource } from "./working-dir/git-source.ts";

export const WORKSPACE = "tf.Workspace";

/** A secret is never in the spec, which is stored: only where to find it is. */
export type Content =
  | { readonly text: string }
  | { readonly secret: KeyRef }
  | { readonly variable: string }
  | { readonly path: string }
  | { readonly missing: string };

interface Named {
  readonly name: string;
  readonly content: Content;
}

export interface WorkspaceSpec {
  /** The name of the tool's own workspace. */
  readonly name: string;
  readonly prefers: "tofu" | "terraform";
  readonly git?: GitSource & { readonly once: boolean };
  /** Within the module's own folder, or its repository. */
  readonly entrypoint: string;
  /** What is written beside the module: an inline module itself, the configuration, credentials. */
  readonly files: readonly Named[];
  readonly backendFile?: string;
  readonly vars: readonly string[];
  readonly varFiles: readonly Named[];
  readonly env: readonly Named[];
  readonly arguments: Arguments;
  readonly pluginCache: boolean;
  /** So that a changed Secret is a change of spec. It has no salt, so it leaves each `${secret:…}` to the engine's digest. */
  readonly secretsDigest?: string;
}

type Declared = Declaration<WorkspaceParameters>;

const OUR_VARIABLES = /^TF_(DATA_DIR|WORKSPACE|CLI_ARGS.*)$/;

/** An object in a namespace reads only from that namespace. */
function contentOf(
  { configSources, namespace, report }: Declared,
  at: FieldPath,
  refs: { configMapKeyRef?: KeyRef; secretKeyRef?: KeyRef },
): Content {
  const kind = refs.secretKeyRef ? "Secret" : "ConfigMap";
  const given = refs.secretKeyRef ?? refs.configMapKeyRef;
  if (!given) return { text: "" };
  if (namespace !== undefined && (given.namespace ?? namespace) !== namespace)
    report.error(at, `cannot read from the namespace ${given.namespace}. Put the ${kind} in ${namespace}.`);
  const ref = { ...given, namespace: namespace ?? given.namespace };
  const text = configSources.text(kind, ref);
  if (text === undefined)
    report.warn(at, `${describeKey(kind, ref)} is not ${inTheFiles()}, and the Workspace cannot run without it`);
  if (kind === "Secret") return { secret: ref };
  return text === undefined ? { missing: describeKey(kind, ref) } : { text };
}

function varFilesOf(declaration: Declared): Named[] {
  const { varFiles = [], varmap } = declaration.forProvider;
  const files = varFiles.map(({ source, format, ...refs }, at): Named => {
    const field = source === "SecretKey" ? "secretKeyRef" : "configMapKeyRef";
    if (!refs[field]) declaration.report.error(["varFiles", at, field], `is required with source: ${source}`);
    const content = contentOf(declaration, ["varFiles", at, field], { [field]: refs[field] });
    return { name: `${at}.tfvars${format === "JSON" ? ".json" : ""}`, content };
  });
  return varmap ? [...files, { name: "varmap.tfvars.json", content: { text: JSON.stringify(varmap) } }] : files;
}

/** A `${secret:…}` means the same as `secretKeyRef`. A variable that is one goes through the environment. */
function envOf(declaration: Declared): Named[] {
  const { env = [], vars = [] } = declaration.forProvider;
  const secretVariables = vars.flatMap(({ key, value }, at): Named[] => {
    const secretKeyRef = secretKeyIn(value);
    const content = secretKeyRef && contentOf(declaration, ["vars", at, "value"], { secretKeyRef });
    return content ? [{ name: `TF_VAR_${key}`, content }] : [];
  });
  const given = env.map(({ name, value, ...refs }, at) => {
    if (OUR_VARIABLES.test(name))
      declaration.report.error(["env", at, "name"], "is set by evenkeel itself. Remove it.");
    const secretKeyRef = secretKeyIn(value);
    if (secretKeyRef) return { name, content: contentOf(declaration, ["env", at, "value"], { secretKeyRef }) };
    return { name, content: value ? { text: value } : contentOf(declaration, ["env", at], refs) };
  });
  return [...given, ...secretVariables];
}

function filesOf(config: ProviderConfig<WorkspaceConfig> | undefined): Named[] {
  const { configuration, credentials = [] } = config?.spec ?? {};
  const files = credentials.map(({ filename: name, source, secretRef, env, fs }): Named => {
    if (source === "Secret" && secretRef)
      return { name, content: { secret: { ...secretRef, namespace: config?.namespace || secretRef.namespace } } };
    if (source === "Environment" && env) return { name, content: { variable: env.name } };
    return { name, content: source === "Filesystem" && fs ? { path: fs.path } : { text: "" } };
  });
  return configuration
    ? [{ name: "crossplane-provider-config.tf", content: { text: configuration } }, ...files]
    : files;
}

function sourceOf({ forProvider, report }: Declared): Pick<WorkspaceSpec, "git" | "entrypoint" | "files"> {
  const { source, module, inlineFormat, entrypoint: given = "", remotePullPolicy } = forProvider;
  if (source === "Flux") report.error(["source"], "Flux is not supported. Use Remote, with the repository's Git URL.");
  const parsed = source === "Remote" ? parseGitSource(module) : undefined;
  if (typeof parsed === "string") report.error(["module"], parsed);
  const git = typeof parsed === "object" ? { ...parsed, once: remotePullPolicy === "IfNotPresent" } : undefined;
  const entrypoint = posix.join(git?.folder ?? "", given);
  if (posix.isAbsolute(given) || /^\.\.(\/|$)|[\\\0]/.test(entrypoint))
    report.error([given ? "entrypoint" : "module"], "must name a folder inside the module's repository");
  const name = inlineFormat === "JSON" ? "main.tf.json" : "main.tf";
  return { git, entrypoint, files: source === "Inline" ? [{ name, content: { text: module } }] : [] };
}

function retryAfterOf({ forProvider: { retryAfter }, report }: Declared): RetryPolicy["retryAfter"] {
  if (retryAfter === undefined || retryAfter === "never") return retryAfter;
  const milliseconds = parseDuration(retryAfter);
  if ((milliseconds ?? 0) < SECOND)
    report.error(["retryAfter"], 'must be a duration of at least 1s, such as 30m or 1h30m, or "never"');
  return milliseconds;
}

export function translateWorkspace(
  declaration: Declared,
  prefers: WorkspaceSpec["prefers"],
): Translation<WorkspaceSpec> {
  const { forProvider, configSources, report, externalName, objectName } = declaration;
  const config = declaration.config as ProviderConfig<WorkspaceConfig> | undefined;
  const name = externalName ?? objectName;
  if (!/^\w[\w.-]*$/.test(name))
    declaration.reportName("is the name of the tool's workspace: use letters, digits, dots, hyphens and underscores");
  const source = sourceOf(declaration);
  const [files, varFiles, env] = [[...source.files, ...filesOf(config)], varFilesOf(declaration), envOf(declaration)];
  const byKeyRef = (forProvider.env ?? []).flatMap(({ value }, at) => (secretKeyIn(value) ? [] : (env[at] ?? [])));
  const secrets = [...files, ...varFiles, ...byKeyRef].flatMap(({ content }) =>
    "secret" in content ? [configSources.text("Secret", content.secret)] : [],
  );
  const spec: WorkspaceSpec = {
    name,
    prefers,
    ...source,
    files,
    backendFile: config?.spec.backendFile,
    vars: (forProvider.vars ?? []).flatMap(({ key, value }) => (secretKeyIn(value) ? [] : `${key}=${value}`)),
    varFiles,
    env,
    arguments: readArguments(forProvider, report),
    pluginCache: config?.spec.pluginCache ?? true,
    secretsDigest: secrets.length > 0 ? digestOf([name, forProvider.module, secrets]) : undefined,
  };
  return { spec, initial: spec, unresolved: [], links: { provides: [] }, retryAfter: retryAfterOf(declaration) };
}
