import { Organizations } from "@aws-sdk/client-organizations";
import { type Aws, apiOf, type Service, unlessMissing } from "../../aws/aws.ts";
import type { AwsError, Verdict } from "../../aws/errors.ts";
import { allPages } from "../../aws/paging.ts";
import { notVisibleYet, staleRead } from "../../aws/transient-messages.ts";
import type { Api, Caller, Limit } from "../../model/api.ts";
import { DAY, MINUTE } from "../../model/clock.ts";

/** Calls a second, and burst (O13). */
const PUBLISHED_RATES: readonly (readonly [RegExp, number, number])[] = [
  [/^CreateAccount$/, 0.1, 3],
  [/^CloseAccount$/, 0.05, 1],
  [/^(CreateOrganizationalUnit|ListRoots|DescribeOrganization)$/, 1, 2],
  [/^Describe(CreateAccountStatus|OrganizationalUnit|Policy)$/, 2, 2],
  [/^(MoveAccount|(Create|Update|Delete|Attach|Detach)Policy)$/, 2, 3],
  [/^(Tag|Untag)Resource$/, 4, 6],
  [/^List(Parents|CreateAccountStatus)$/, 5, 8],
  [/^ListAccounts$/, 8, 12],
  [/^DescribeAccount$/, 20, 30],
];
/** Calls that are sent evenly spaced may arrive closer together. */
const MARGIN = 0.97;

/** An organization takes one write at a time, and is busy for a moment after each (O4). */
const WRITES: Limit = { name: "writes", concurrency: 1, perSecond: 4, countsFromReply: true };
const CREATIONS: Limit = { name: "creations", concurrency: 5, untilReady: true };

function limitsOf(action: string): Pick<Api, "rate" | "queues"> {
  const [, perSecond, burst] = PUBLISHED_RATES.find(([actions]) => actions.test(action)) ?? [];
  return {
    rate: perSecond === undefined ? undefined : { name: action, perSecond: perSecond * MARGIN, burst },
    queues: /^(List|Describe)/.test(action) ? [] : action === "CreateAccount" ? [CREATIONS, WRITES] : [WRITES],
  };
}

/** Someone else is writing. */
const BUSY = /^(ConcurrentModification|Conflict|PolicyChangesInProgress)Exception$/;
/** What was read is out of date, or AWS has yet to show a write. */
const STALE =
  /^(SourceParentNotFound|PolicyNotAttached|AlreadyInOrganization|PolicyTypeAlreadyEnabled|Duplicate(Account|PolicyAttachment))Exception$/;

/** These may be transient, until an earlier write has taken effect. */
const REMEDIES_IF_LASTING: Readonly<Record<string, string>> = {
  MAX_POLICY_TYPE_ATTACHMENT_LIMIT_EXCEEDED:
    "Detach another policy of that type from the target: remove its PolicyAttachment. On the command line, pass --prune too.",
  SERVICE_ACCESS_NOT_ENABLED: "List the policy type's service in awsServiceAccessPrincipals.",
  POLICY_TYPE_ENABLED_FOR_THIS_SERVICE: "Disable the service's policy type first.",
  PolicyInUseException: "Detach the policy from its targets first.",
  OrganizationalUnitNotEmptyException: "Move its accounts and delete its units first.",
};

const REMEDIES: Readonly<Record<string, string>> = {
  ACCOUNT_NUMBER_LIMIT_EXCEEDED: "Ask AWS to raise the quota of accounts. Closed ones count for 90 days.",
  MIN_POLICY_TYPE_ATTACHMENT_LIMIT_EXCEEDED: "Attach another service control policy to the target first.",
  PolicyTypeNotEnabledException: "List the policy's type in enabledPolicyTypes of an Organization.",
  AWSOrganizationsNotInUseException: "Declare an Organization, or use the management account's credentials.",
  OrganizationNotEmptyException: "Its accounts must go first, and a closed one stays for 90 days.",
};

function classify({ code, reason = "" }: AwsError, now: number): Verdict | undefined {
  if (BUSY.test(code) || /^(ACCOUNT_CREATION_RATE|CLOSE_ACCOUNT_REQUESTS)_LIMIT_EXCEEDED$/.test(reason))
    return { class: "busy" };
  if (STALE.test(code)) return staleRead();
  if (/^Duplicate(OrganizationalUnit|Policy)Exception$/.test(code))
    return staleRead("If it goes on, choose another name.");
  if (code.endsWith("NotFoundException")) return staleRead("If it goes on, check the ids, and the organization.");
  const ifLasting = REMEDIES_IF_LASTING[reason] ?? REMEDIES_IF_LASTING[code];
  if (ifLasting !== undefined) return notVisibleYet(ifLasting);
  // A quota that ends this soon is waited for, however often it is renewed.
  if (code === "FinalizingOrganizationException") return { class: "quota", retryAt: now + MINUTE };
  if (reason === "CLOSE_ACCOUNT_QUOTA_EXCEEDED") return { class: "quota", retryAt: now + DAY };
  const remedy = REMEDIES[reason] ?? REMEDIES[code];
  return remedy === undefined ? undefined : { class: "permanent", remedy };
}

export const ORGANIZATIONS: Service<Organizations> = {
  name: "organizations",
  global: true,
  createClient: (config) => new Organizations(config),
  limitsOf,
  classify,
};

const NO_ORGANIZATION = "AWSOrganizationsNotInUseException";

/** A region only says which partition is meant (O14). */
export interface Regional {
  readonly region?: string;
}

export function organizationsApi(action: string): Api {
  return apiOf(ORGANIZATIONS, "", action);
}

/** Reads one organization on behalf of one resource. */
export class Reader {
  readonly aws: Aws;
  readonly region: string;
  readonly #caller: Caller;

  constructor(aws: Aws, { region = aws.homeRegion }: Regional, caller: Caller) {
    this.aws = aws;
    this.region = region;
    this.#caller = caller;
  }

  read<Output>(action: string, send: (client: Organizations) => Promise<Output>): Promise<Output> {
    return this.aws.channel(ORGANIZATIONS, this.region).read(action, this.#caller, send);
  }

  /** Undefined if there is no such thing, or no organization at all. */
  find<Output>(action: string, send: (client: Organizations) => Promise<Output>): Promise<Output | undefined> {
    return unlessMissing(this.read(action, send), NO_ORGANIZATION, /\wNotFoundException$/);
  }

  /** Every page. Empty if what it lists under is missing. */
  list<Page extends { NextToken?: string }, Item>(
    action: string,
    send: (client: Organizations, NextToken: string | undefined) => Promise<Page>,
    itemsOf: (page: Page) => readonly Item[] | undefined,
  ): Promise<Item[]> {
    return allPages((token) => this.find(action, (client) => send(client, token)), itemsOf);
  }

  /** Every page, of something that was just seen. If it is missing now, an empty list would be a false answer. */
  listOfKnown<Page extends { NextToken?: string }, Item>(
    action: string,
    send: (client: Organizations, NextToken: string | undefined) => Promise<Page>,
    itemsOf: (page: Page) => readonly Item[] | undefined,
  ): Promise<Item[]> {
    return allPages((token) => this.read(action, (client) => send(client, token)), itemsOf);
  }
}
