import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, isAbsolute, normalize, resolve } from "node:path";
import { describeKey } from "../../../manifests/config-sources.ts";
import { Failure } from "../../../model/failure.ts";
import { messageOf } from "../../../model/user-error.ts";
import { worded } from "../../../model/wording.ts";
import type { WorkspaceHost } from "../host.ts";
import type { Scrubber } from "../secrets/scrubber.ts";
import { CREDENTIAL_NAME, urlCredentialsIn } from "../secrets/secret-values.ts";
import type { Content, WorkspaceSpec } from "../spec.ts";
import { asProxyUrl, proxyVariables } from "./network.ts";

/** The variables that are meant for the user's own runs of the tool. */
export const NOT_INHERITED = /^TF_(WORKSPACE|CLI_ARGS.*|LOG.*)$/;
const DUMMY = "sandbox";
/** A shorter value in the environment is a switch, or a dummy such as `test`. */
const SHORTEST_CREDENTIAL = 8;
/** A variable that hands keys to the provider by another way. */
const KEY_NAME = /^TF_VAR_\w*(access_key|secret_key|session_token)/i;
const SANDBOXED: NodeJS.ProcessEnv = {
  AWS_ACCESS_KEY_ID: DUMMY,
  AWS_SECRET_ACCESS_KEY: DUMMY,
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  AWS_EC2_METADATA_DISABLED: "true",
  // Nothing can listen here.
  AWS_ENDPOINT_URL: "http://127.0.0.1:0",
};

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findProgram(name: string, { PATH = "" }: NodeJS.ProcessEnv): string | undefined {
  const folders = /[/\\]/.test(name) ? ["."] : PATH.split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isProgram);
}

export function findTool(
  { binary, environment }: Pick<WorkspaceHost, "binary" | "environment">,
  { prefers }: Pick<WorkspaceSpec, "prefers">,
): string {
  const [found] = (binary === undefined ? [prefers, "tofu", "terraform"] : [binary]).flatMap(
    (name) => findProgram(name, environment) ?? [],
  );
  if (found !== undefined) return found;
  const message =
    binary === undefined ? "Neither tofu nor terraform is on PATH" : `${binary} is not a program that can be run`;
  throw new Failure({
    class: "permanent",
    message,
    remedy: "Install OpenTofu or Terraform, or give its path with --tofu-binary.",
  });
}

function secretIn(content: Exclude<Content, { text: string }>, host: WorkspaceHost): string {
  const throwMissing = (what: string, remedy: string): never => {
    throw new Failure({ class: "permanent", message: `It needs ${what}`, remedy });
  };
  const addIt = worded({ cli: "Add that to the manifests. destroy takes them with -f.", cluster: "Create it." });
  if ("missing" in content) return throwMissing(content.missing, addIt);
  if ("secret" in content)
    return host.secret(content.secret) ?? throwMissing(describeKey("Secret", content.secret), addIt);
  if ("variable" in content)
    return host.environment[content.variable] ?? throwMissing(`the variable ${content.variable}`, "Set it.");
  try {
    return readFileSync(content.path, "utf8");
  } catch (error) {
    return throwMissing(`the file ${content.path} (${messageOf(error)})`, "Check the path in its ProviderConfig.");
  }
}

export function textOf(content: Content, host: WorkspaceHost, scrubber: Scrubber): string {
  if ("text" in content) return content.text;
  const text = secretIn(content, host);
  scrubber.addText(text);
  if (!host.sandboxed) return text;
  const namesKeys = /^\s*(aws_secret_access_key|credential_process|web_identity_token_file|sso_\w+)\s*=/im.test(text);
  if (namesKeys && /^\s*\[/m.test(text))
    return `[default]\naws_access_key_id = ${DUMMY}\naws_secret_access_key = ${DUMMY}\n`;
  return text.replace(/((?:access_key|secret_key|session_token)\w*"?\s*[=:]\s*")[^"]*/gi, `$1${DUMMY}`);
}

/** The certificates that `AWS_CA_BUNDLE` names. A Workspace's own `env` may name a file of its ProviderConfig. */
export function caBundleOf(
  path: string | undefined,
  { files }: WorkspaceSpec,
  read: (content: Content) => string,
): string | undefined {
  const given = files.find(({ name }) => name === normalize(path ?? ""));
  if (given) return read(given.content);
  // One in the module's repository cannot serve to fetch that. The AWS provider still reads it.
  if (!path || !isAbsolute(path)) return undefined;
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    const message = `Cannot read AWS_CA_BUNDLE: ${messageOf(error)}`;
    throw new Failure({ class: "permanent", message, remedy: "Set it to a file of PEM certificates." });
  }
}

export function environmentOf(host: WorkspaceHost, spec: WorkspaceSpec, scrubber: Scrubber): NodeJS.ProcessEnv {
  const { AWS_CA_BUNDLE: bundle } = host.environment;
  // OpenTofu runs in another folder.
  const inherited = Object.entries({ ...host.environment, ...(bundle && { AWS_CA_BUNDLE: resolve(bundle) }) }).filter(
    ([name]) => !NOT_INHERITED.test(name),
  );
  const declared = spec.env.map(({ name, content }) => [name, textOf(content, host, scrubber)] as const);
  for (const [name, value = ""] of [...inherited, ...declared]) {
    const isCredential = CREDENTIAL_NAME.test(name) && value.length >= SHORTEST_CREDENTIAL;
    scrubber.addValue([isCredential && value, urlCredentialsIn(asProxyUrl(name, value))]);
  }
  const allowed = [...inherited, ...declared].filter(
    ([name]) => !host.sandboxed || !/^AWS_(?!((DEFAULT_)?REGION|CA_BUNDLE)$)/.test(name),
  );
  const cache = spec.pluginCache ? (host.environment.TF_PLUGIN_CACHE_DIR ?? host.pluginCache) : undefined;
  return {
    ...Object.fromEntries(
      allowed.map(([name, value]) => [name, host.sandboxed && KEY_NAME.test(name) ? DUMMY : value]),
    ),
    ...proxyVariables(host.environment, Object.fromEntries(declared)),
    ...(host.sandboxed && SANDBOXED),
    TF_PLUGIN_CACHE_DIR: cache,
    // Otherwise a module with no lock file downloads every provider again.
    TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE: cache && "true",
    TF_IN_AUTOMATION: "true",
    TF_INPUT: "false",
    CHECKPOINT_DISABLE: "1",
    GIT_TERMINAL_PROMPT: "0",
  };
}
