import { namesOf } from "../../kinds/catalogue/catalogue.ts";
import { loadDefinitions } from "../../kinds/catalogue/on-demand.ts";
import { summaryOf } from "../../kinds/catalogue/summary.ts";
import { pluginDefinitionsOf } from "../../kinds/custom/definition.ts";
import { INDEX } from "../../kinds/generated/index.ts";
import { loadProviderDefinitions, PROVIDER_KINDS } from "../../kinds/provider/catalogue/kinds.ts";
import { testSuitesOf } from "../../kinds/provider/catalogue/test-suites.ts";
import type { KindNames } from "../../manifests/catalogue.ts";
import { matchesWildcards } from "../../model/address.ts";
import { groupOf } from "../../model/resource.ts";
import { closestTo } from "../../model/suggest.ts";
import { UserError } from "../../model/user-error.ts";
import { customKindsOf } from "../../stack/input/plugins.ts";
import { EXIT, type KindsOptions } from "../options.ts";
import { kindListLines, matchLines, type ProviderKindListing } from "../render/kinds.ts";
import { printJson, printResult } from "../terminal.ts";

/** All that a pattern is compared with: `dynamodb.Table`, `Table`, `dynamodb` and each API group. */
function spellingsOf({ name, kind, apiVersions }: KindNames): string[] {
  return [name, kind, name.slice(0, name.indexOf(".")), ...apiVersions.map(groupOf)];
}

/** Needs only the index, and none of the tables. */
function listingOf({ name, apiVersions }: KindNames): ProviderKindListing {
  return { name, apiVersions, testedBy: testSuitesOf(name) };
}

export async function showKinds(pattern: string | undefined, { json, plugin }: KindsOptions): Promise<number> {
  const wanted = (pattern ?? "*").toLowerCase();
  const matches = (names: KindNames): boolean =>
    spellingsOf(names).some((spelling) => matchesWildcards(wanted, spelling.toLowerCase()));
  const plugins = pluginDefinitionsOf(await customKindsOf({ plugin }));
  const definitions = [...(await loadDefinitions(matches)), ...plugins.filter((one) => namesOf(one).some(matches))];
  const kinds = definitions.map(summaryOf);
  if (pattern === undefined) {
    const providerKinds = PROVIDER_KINDS.map(listingOf);
    if (json) printJson({ kinds, providerKinds });
    else printResult(kindListLines(kinds, providerKinds));
    return EXIT.done;
  }
  const providerKinds = (await loadProviderDefinitions(matches)).map(summaryOf);
  if (kinds.length + providerKinds.length === 0) {
    const meant = closestTo(wanted, [...INDEX, ...plugins.flatMap(namesOf), ...PROVIDER_KINDS].flatMap(spellingsOf));
    const hint = meant ? ` Did you mean "${meant}"?` : "";
    throw new UserError(`No kind matches "${pattern}".${hint} Run "evenkeel kinds" to list them all.`);
  }
  if (json) printJson({ kinds, providerKinds });
  else printResult(matchLines(kinds, providerKinds));
  return EXIT.done;
}
