import { cached } from "../../../model/collections.ts";
import { PINNED_VERSION } from "../process/binary.ts";
import { losesNothing, overwrites } from "./effects.ts";
import type { CreateFacts, NamingFacts } from "./facts.ts";
import { FINGERPRINTS } from "./fingerprints.ts";
import { locatorsIn } from "./found.ts";
import creates from "./generated/creates.json" with { type: "json" };
import externalNames from "./generated/external-names.json" with { type: "json" };
import { namingOf } from "./naming.ts";
import type { TypeRules } from "./rules.ts";
import { IRREGULAR } from "./services/all.ts";
import { COEXISTENCE } from "./successors.ts";

export const NAMING = externalNames as Readonly<Record<string, NamingFacts>>;
export const CREATES = creates as Readonly<Record<string, CreateFacts>>;

const rulesByType = new Map<string, TypeRules>();

export function rulesOf(typeName: string): TypeRules {
  return cached(rulesByType, typeName, () => {
    const [naming = {}, create = {}, irregular = {}] = [NAMING[typeName], CREATES[typeName], IRREGULAR[typeName]];
    return {
      refusal: typeName in CREATES ? undefined : `terraform-provider-aws ${PINNED_VERSION} has no ${typeName}`,
      ...namingOf(naming, create, irregular),
      locateFound: (arn) => locatorsIn(typeName, create, irregular.attribute ?? naming.attribute ?? "id", arn),
      fingerprint: FINGERPRINTS.get(typeName),
      createAction: create.action,
      overwrites: overwrites(typeName, create.action),
      losesNothing: losesNothing(typeName),
      canCoexist: COEXISTENCE.get(typeName),
      ...irregular,
    };
  });
}
