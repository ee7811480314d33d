import { plainObject } from "../../compose/load/manifest.ts";
import { describeFinding } from "../../compose/render/rendering.ts";
import { unknownsIn } from "../../compose/value.ts";
import { isSecret } from "../../manifests/documents.ts";
import { abridged } from "../../model/collections.ts";
import type { JsonObject } from "../../model/json.ts";
import { count } from "../../model/text.ts";
import { UserError } from "../../model/user-error.ts";
import type { Claims } from "../../stack/compose/claims.ts";
import type { Input } from "../../stack/input/read.ts";
import { refuseBlockedClaims } from "../input.ts";
import { printLog, warningLines } from "../terminal.ts";

const inUsualOrder = ({ apiVersion, kind, metadata, ...rest }: JsonObject): JsonObject => ({
  apiVersion,
  kind,
  metadata,
  ...rest,
});

/** What the claims render, with the values that an export has. It says on standard error what is left out or guessed. */
export function composedObjectsOf(input: Input, { composer: { claims } }: Claims): JsonObject[] {
  if (claims.length === 0)
    throw new UserError("No claim or composite resource was found. Give its definition with -f too.");
  refuseBlockedClaims(input);
  const renderings = claims.map(({ renderer, observations }) => renderer.asObserved(observations));
  const [failure] = renderings.flatMap((one) => one.failure ?? []);
  if (failure) throw new UserError(describeFinding(failure));
  const objects = renderings.flatMap(({ resources }) =>
    [...resources.values()].map(({ object }) => inUsualOrder(plainObject(object))),
  );
  const items = objects.filter((object) => !isSecret(object));
  const guessed = claims.flatMap(({ claim, identities }) => (identities.guesses.size > 0 ? claim.address : []));
  printLog(
    warningLines([
      ...renderings.flatMap(({ findings }) => findings.filter(({ withheld }) => withheld).map(describeFinding)),
      ...(guessed.length > 0
        ? [
            `the names that Crossplane generates are not known for ${abridged(guessed)}. Those shown are the ones that evenkeel gives to a new claim.`,
          ]
        : []),
      ...(renderings.some(({ resources }) =>
        [...resources.values()].some(({ object }) => unknownsIn(object.spec).length > 0),
      )
        ? ['some values are shown as "(known later…)", so do not apply this output.']
        : []),
      ...(items.length < objects.length
        ? [`${count(objects.length - items.length, "composed Secret")} not printed.`]
        : []),
    ]),
  );
  return items;
}
