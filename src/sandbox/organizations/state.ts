import { boolean, dictionary, type Infer, integer, list, number, oneOf, struct, text } from "../shape.ts";

export const SERVICE_CONTROL = "SERVICE_CONTROL_POLICY";
export const RESOURCE_CONTROL = "RESOURCE_CONTROL_POLICY";

const tags = dictionary(text(), text());

const accountShape = struct(
  { id: text(), name: text(), email: text(), parentId: text(), roleName: text(), tags, joinedAt: number },
  {
    closure: struct({ requestedAt: number, closedAt: number, goneAt: number }),
    /** O8: the `Reason` for which it cannot leave the organization. */
    removalObstacle: text(),
  },
);

/** Its outcome is decided on arrival, and shown from `account.joinedAt`. */
const creationShape = struct(
  { id: text(), requestedAt: number, finished: boolean, account: accountShape },
  { failure: text() },
);

const unitShape = struct({ id: text(), name: text(), parentId: text(), tags });

const policyShape = struct({
  id: text(),
  name: text(),
  type: text(),
  description: text(),
  content: text(),
  awsManaged: boolean,
  tags,
  targets: list(text()),
});

const organizationShape = struct(
  {
    id: text(),
    partition: text(),
    featureSet: oneOf("ALL", "CONSOLIDATED_BILLING"),
    /** A deleted organization is kept, because the emails that it used stay taken. */
    deleted: boolean,
    /** It counts the management account. */
    accountLimit: integer({ min: 1 }),
    idsIssued: integer({ min: 0 }),
    finalizedAt: number,
    root: struct({ id: text(), tags }),
    management: accountShape,
    members: list(accountShape),
    creations: list(creationShape),
    units: list(unitShape),
    policies: list(policyShape),
    policyTypes: list(
      struct({ type: text(), status: oneOf("ENABLED", "PENDING_ENABLE", "PENDING_DISABLE"), settlesAt: number }),
    ),
    serviceAccess: list(struct({ principal: text(), enabledAt: number })),
  },
  { busyUntil: number },
);

export const organizationsShape = list(organizationShape);

export type Organization = Infer<typeof organizationShape>;
export type Account = Infer<typeof accountShape>;
export type Creation = Infer<typeof creationShape>;
export type Unit = Infer<typeof unitShape>;
export type Policy = Infer<typeof policyShape>;
export type Tags = Infer<typeof tags>;
