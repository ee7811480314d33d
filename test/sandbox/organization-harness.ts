import { Organizations, type PolicyType } from "@aws-sdk/client-organizations";
import { expect } from "vitest";
import { MINUTE, SECOND, VirtualClock } from "../../src/model/clock.ts";
import { type OrganizationState, Sandbox, type SandboxOptions } from "../../src/sandbox/index.ts";
import { clientConfig, REGION, START } from "./harness.ts";

export const MANAGEMENT = "123456789012";
export const OTHER = "210987654321";
export const SCP = "SERVICE_CONTROL_POLICY";
export const CONSTRAINT = "ConstraintViolationException";
export const INVALID_INPUT = "InvalidInputException";
export const DENY_ALL = '{ "Statement": [{ "Effect": "Deny", "Action": "*", "Resource": "*" }] }';

export class OrganizationHarness {
  readonly clock = new VirtualClock(START);
  readonly sandbox: Sandbox;
  /** Its calls take no time. */
  readonly hasty: Organizations;
  /** It waits a second before each call, so that writes never collide. */
  readonly api: Organizations;

  constructor(options: Partial<SandboxOptions> = {}) {
    this.sandbox = new Sandbox({ clock: this.clock, rateLimits: false, ...options });
    this.hasty = new Organizations(clientConfig(this.sandbox));
    this.api = this.clientOf(MANAGEMENT);
  }

  clientOf(account: string, region = REGION): Organizations {
    const client = new Organizations(clientConfig(this.sandbox, region, account));
    client.middlewareStack.add((next) => (request) => {
      this.clock.advance(SECOND);
      return next(request);
    });
    return client;
  }

  get truth(): OrganizationState {
    const organization = this.sandbox.organization();
    if (!organization) throw new Error("The default account has no organization");
    return organization;
  }

  async request(AccountName: string, Email = `${AccountName}@example.com`): Promise<string | undefined> {
    return (await this.api.createAccount({ AccountName, Email })).CreateAccountStatus?.Id;
  }

  async outcome(CreateAccountRequestId: string | undefined) {
    this.clock.advance(MINUTE);
    return (await this.api.describeCreateAccountStatus({ CreateAccountRequestId })).CreateAccountStatus ?? {};
  }

  async account(name: string): Promise<string> {
    return (await this.outcome(await this.request(name))).AccountId ?? "";
  }

  async unit(Name: string, ParentId = this.truth.rootId): Promise<string> {
    return (await this.api.createOrganizationalUnit({ Name, ParentId })).OrganizationalUnit?.Id ?? "";
  }

  async policy(Name: string, Content = DENY_ALL, Type: PolicyType = SCP): Promise<string> {
    return (await this.api.createPolicy({ Name, Content, Type, Description: "" })).Policy?.PolicySummary?.Id ?? "";
  }
}

export async function refused(call: Promise<unknown>, name: string, Reason?: string): Promise<void> {
  await expect(call).rejects.toMatchObject({ name, ...(Reason && { Reason }) });
}
