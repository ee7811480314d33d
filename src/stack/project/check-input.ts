import type { Catalogue } from "../../manifests/catalogue.ts";
import { keyOf, nameIn } from "../../manifests/config-sources.ts";
import type { Diagnostic } from "../../manifests/diagnostic.ts";
import type { Loaded } from "../../manifests/load.ts";
import { checkGroupPattern } from "../../manifests/served-groups.ts";
import { mappingIn } from "../../model/json.ts";
import { closestTo } from "../../model/suggest.ts";
import type { Settings } from "../settings.ts";

/** The names by which a profile can be given for a ProviderConfig. */
export const namesOfConfig = (key: string): string[] => [key.replace(/@.*/, ""), nameIn(key).name];

export const configNamesIn = ({ resources, configSources }: Loaded): string[] => [
  ...new Set(
    [...resources.map(({ providerConfig }) => providerConfig), ...configSources.configs.map(keyOf)].flatMap(
      namesOfConfig,
    ),
  ),
];

/** What is wrong with the project file, given the manifests. */
export function checkProjectAgainst(loaded: Loaded, catalogue: Catalogue, options: Settings): Diagnostic[] {
  const { file, flags } = options.project ?? {};
  if (!file) return [];
  const { keys, diagnose } = file;
  const groups = (keys.serve ?? []).flatMap((pattern, at) => {
    const problem = checkGroupPattern(pattern, catalogue);
    return problem ? diagnose("error", ["serve", at], problem) : [];
  });
  const names = new Set(
    [...(options.providerConfig?.keys() ?? [])].filter((name) => !flags?.providerConfig?.has(name)),
  );
  if (names.size === 0) return groups;

  // Otherwise a pull request could pick any of the machine's profiles, and have its requests signed for another host.
  const redirected = loaded.configSources.configs.flatMap((config) => {
    if (config.dialect.provider !== "aws" || !mappingIn(config.spec, "endpoint").url || options.endpointUrl) return [];
    const name = namesOfConfig(keyOf(config)).find((one) => options.providerConfig?.has(one));
    if (name === undefined || !names.has(name)) return [];
    const message = `would send a profile's credentials to the endpoint at ${config.source()}. If you trust that, pass --provider-config ${name}=PROFILE.`;
    return diagnose("error", ["providerConfigs", name], message);
  });
  // A run may read only some of the project's files, so only a near miss is reported.
  const known = new Set(configNamesIn(loaded));
  const withoutProfile = [...known].filter((name) => !options.providerConfig?.has(name));
  const misspelt = [...names].flatMap((name) => {
    const meant = known.has(name) ? undefined : closestTo(name, withoutProfile);
    return meant
      ? diagnose("warning", ["providerConfigs", name], `nothing uses this name. Did you mean "${meant}"?`)
      : [];
  });
  return [...groups, ...redirected, ...misspelt];
}
