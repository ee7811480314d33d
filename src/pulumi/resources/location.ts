// Pulumi lets a provider's region or account change under its resources. There, the same id may be another resource's.

import { OWNER_TAG } from "../../model/kind.ts";
import { describeLocation } from "../../model/location.ts";
import { UserError } from "../../model/user-error.ts";
import type { AccountAndRegion } from "../state/private-output.ts";
import type { Subject } from "./declaration.ts";
import { Messages } from "./messages.ts";
import { ownerTagIn, type Prior } from "./prior.ts";
import { stateOf } from "./values.ts";

const ARN = /^arn:[^:]+:[^:]+:(?<region>[^:]*):(?<account>\d*):/;

const agree = (one: string | undefined, other: string | undefined): boolean => !one || !other || one === other;

export async function checkLocation(subject: Subject, prior: Prior): Promise<void> {
  const { session, schema } = subject;
  const outputs = stateOf(schema, prior.outputs);
  const ownArn = ["Arn", `${schema.typeName.split("::").at(-1)}Arn`].find((name) => typeof outputs[name] === "string");
  // An entry that Pulumi's own provider wrote has no private output.
  const location: AccountAndRegion | undefined =
    prior.privateOutput?.location ?? ARN.exec(String(ownArn && outputs[ownArn]))?.groups;
  const here = await session.locate(schema.typeName);
  if (!location || (agree(location.account, here.account) && agree(location.region, here.region))) return;

  // A global or a shared resource can be reached from other places.
  const live = (await session.withClient(schema, (client) => client.read(prior.id)))?.properties ?? {};
  const ownerTag = ownerTagIn(schema, prior);
  if (ownArn ? live[ownArn] === outputs[ownArn] : ownerTag && schema.tagsOf(live)[OWNER_TAG] === ownerTag) return;
  const [was, now] = [location, here].map(({ account, region }) =>
    describeLocation({ endpoint: "real", account, region }),
  );
  const cause = `${prior.id} is in ${was}, and its provider now uses ${now}`;
  const remedy = `Put the region and the credentials back. To leave it where it is, run "pulumi state delete '${subject.call.urn}'".`;
  throw new UserError(new Messages(subject, prior.inputs).redacted(`${cause}. ${remedy}`));
}
