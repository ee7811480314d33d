import { isObject, type JsonObject } from "../../../model/json.ts";
import type { Manifest } from "../../../model/resource.ts";
import { SENSITIVE } from "../../../model/sensitive.ts";
import type { WorkspaceSpec } from "../spec.ts";
import { type Scrubber, withoutUrlCredentials } from "./scrubber.ts";
import { CREDENTIAL_NAME, credentialsIn, credentialsOf, urlCredentialsIn } from "./secret-values.ts";

// Credentials that are written in a manifest itself, and not taken from a Secret.

/** In a Git address, a password that was not escaped may hold a slash too. */
const GIT_USER = /(?<=^[\w:+]*:\/\/)[^/:]*:(?!\d+\/).*(?=@)/;
const SETTING = /^((?:--?[\w-]+=)?(\w+)=)(.+)$/s;

/** The value in an argument such as `-backend-config=password=VALUE`. */
function credentialInArgument(argument: string): string | undefined {
  const [, , name = "", value] = SETTING.exec(argument) ?? [];
  return CREDENTIAL_NAME.test(name) ? value : undefined;
}

export function addDeclaredCredentials(spec: WorkspaceSpec, scrubber: Scrubber): void {
  const { git, backendFile = "", files, vars } = spec;
  const words = [...Object.values(spec.arguments).flat(), ...vars];
  const texts = files.flatMap(({ content }) => ("text" in content ? content.text : []));
  scrubber.addValue([
    credentialsOf(GIT_USER.exec(git?.url ?? "")?.[0] ?? ""),
    credentialsIn(backendFile),
    words.map(credentialInArgument),
    [git?.url ?? "", ...words, ...texts].map(urlCredentialsIn),
  ]);
}

function concealed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(concealed);
  if (typeof value === "string")
    return credentialInArgument(value) === undefined
      ? withoutUrlCredentials(value.replace(GIT_USER, SENSITIVE))
      : value.replace(SETTING, `$1${SENSITIVE}`);
  if (!isObject(value)) return value;
  // An entry of `env` or `vars`.
  const isCredential = typeof value.value === "string" && CREDENTIAL_NAME.test(String(value.name ?? value.key));
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      key,
      isCredential && key === "value" ? SENSITIVE : concealed(member),
    ]),
  );
}

/** `status` and `describe` print the stored manifest. The stored spec keeps the credentials, which a destroy needs. */
export function concealManifest(manifest: Manifest): Manifest {
  return { ...manifest, spec: concealed(manifest.spec) as JsonObject };
}
