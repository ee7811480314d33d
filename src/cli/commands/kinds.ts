import { namesOf } from "../../kinds/catalogue/catalogue.ts";
import { loadDefinitions } from "../../kinds/catalogue/on-demand.ts";
import { summaryOf } from "../../kinds/catalogue/summary.ts";
import { pluginDefinitionsOf } from "../../kinds/custom/definition.ts";
import { INDEX } from "../../kinds/generated/index.ts";
import type { KindNames } from "../../manifests/catalogue.ts";
import { matchesWildcards } from "../../model/address.ts";
import { groupOf } from "../../model/resource.ts";
import { closestTo } from "../../model/suggest.ts";
import { UserError } from "../../model/user-error.ts";
import { customKindsOf } from "../../stack/plugins.ts";
import { EXIT, type KindsOptions } from "../options.ts";
import { kindLines, kindListLines } from "../render-kinds.ts";
import { printJson, printResult } from "../terminal.ts";

/** All that a pattern is compared with: `dynamodb.Table`, `Table`, `dynamodb` and each API group. */
function spellingsOf({ name, kind, apiVersions }: KindNames): string[] {
  return [name, kind, name.slice(0, name.indexOf(".")), ...apiVersions.map(groupOf)];
}

export async function showKinds(pattern: string | undefined, { json, plugin }: KindsOptions): Promise<number> {
  const wanted = (pattern ?? "*").toLowerCase();
  const matches = (names: KindNames): boolean =>
    spellingsOf(names).some((spelling) => matchesWildcards(wanted, spelling.toLowerCase()));
  const plugins = pluginDefinitionsOf(await customKindsOf({ plugin }));
  const definitions = [...(await loadDefinitions(matches)), ...plugins.filter((one) => namesOf(one).some(matches))];
  if (definitions.length === 0) {
    const meant = closestTo(wanted, [...INDEX, ...plugins.flatMap(namesOf)].flatMap(spellingsOf));
    const hint = meant ? ` Did you mean "${meant}"?` : "";
    throw new UserError(`No kind matches "${pattern}".${hint} Run "evenkeel kinds" to list them all.`);
  }
  const kinds = definitions.map(summaryOf);
  if (json) printJson({ kinds });
  else if (pattern === undefined) printResult(kindListLines(kinds));
  else printResult(kinds.flatMap((kind, at) => [...(at > 0 ? [""] : []), ...kindLines(kind)]));
  return EXIT.done;
}
