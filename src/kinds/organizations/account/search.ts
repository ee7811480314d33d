import type { Account } from "@aws-sdk/client-organizations";
import type { Aws } from "../../../aws/aws.ts";
import { SECOND } from "../../../model/clock.ts";
import type { Reader } from "../service.ts";

interface Listing {
  readonly startedAt: number;
  readonly accounts: Promise<Account[]>;
}

/** How long one listing serves all the accounts of a run. If it misses one, AWS refuses the email a second time. */
const SHARED_FOR = 10 * SECOND;
const listings = new WeakMap<Aws, Map<string, Listing>>();

export function identifyAccount(email: string | undefined): string | undefined {
  return email && `the account of ${email.toLowerCase()}`;
}

/** Emails are unique, and names are not (O5). `fresh` is for when a create of ours may have just ended. */
export async function findByEmail(reader: Reader, email: string, fresh: boolean): Promise<Account | undefined> {
  const { aws, region } = reader;
  const known = listings.get(aws) ?? new Map<string, Listing>();
  listings.set(aws, known);
  const startedAt = aws.clock.now();
  const recent = known.get(region);
  const shared = !fresh && recent && startedAt - recent.startedAt < SHARED_FOR;
  let accounts = shared ? await recent.accounts.catch(() => undefined) : undefined;
  if (!accounts) {
    const listing = reader.list(
      "ListAccounts",
      (client, NextToken) => client.listAccounts({ NextToken }),
      (page) => page.Accounts,
    );
    known.set(region, { startedAt, accounts: listing });
    accounts = await listing;
  }
  return accounts.find(({ Email }) => Email?.toLowerCase() === email.toLowerCase());
}

/** A request's status has the name but not the email, so any that has the name may be ours (O5). */
export async function isBeingCreated(reader: Reader, name: string | undefined): Promise<boolean> {
  const requests = await reader.list(
    "ListCreateAccountStatus",
    (client, NextToken) => client.listCreateAccountStatus({ States: ["IN_PROGRESS"], NextToken }),
    (page) => page.CreateAccountStatuses,
  );
  return requests.some(({ AccountName, State }) => AccountName === name && State === "IN_PROGRESS");
}

/** Undefined while the organization does not list it. */
export async function describeAccount(reader: Reader, AccountId: string): Promise<Account | undefined> {
  return (await reader.find("DescribeAccount", (client) => client.describeAccount({ AccountId })))?.Account;
}

/** `Status` is being retired, and calls a closed account SUSPENDED (O9). */
export function stateOf({ State, Status }: Account): string {
  return State ?? (Status === "SUSPENDED" ? "CLOSED" : (Status ?? "ACTIVE"));
}

/** Often enough that a finished creation soon makes room for the next. */
export function nextCreationPoll(now: number, since: number): number {
  return now + Math.min(30 * SECOND, Math.max(3 * SECOND, Math.ceil((now - since) / 12)));
}
