import { describe, expect, it } from "vitest";
import { DAY, MINUTE } from "../../src/model/clock.ts";
import { CONSTRAINT, INVALID_INPUT, MANAGEMENT, OrganizationHarness, OTHER, refused } from "./organization-harness.ts";

describe("creating accounts", () => {
  it("takes a minute, and lands under the root with its tags and full access", async () => {
    const harness = new OrganizationHarness();
    const Tags = [{ Key: "team", Value: "a" }];
    const { CreateAccountStatus: status } = await harness.api.createAccount({
      AccountName: "a",
      Email: "a@example.com",
      Tags,
    });
    expect(status).toEqual({
      Id: expect.stringMatching(/^car-/),
      AccountName: "a",
      State: "IN_PROGRESS",
      RequestedTimestamp: new Date(harness.clock.now()),
    });
    harness.clock.advance(MINUTE - 1);
    expect(harness.truth.accounts).toEqual([]);
    const { AccountId: id, State } = await harness.outcome(status?.Id);
    expect(State).toBe("SUCCEEDED");
    expect(harness.truth.accounts).toMatchObject([
      { id, parentId: harness.truth.rootId, tags: { team: "a" }, roleName: "OrganizationAccountAccessRole" },
    ]);
    const { Policies } = await harness.api.listPoliciesForTarget({ TargetId: id, Filter: "SERVICE_CONTROL_POLICY" });
    expect(Policies).toMatchObject([{ Id: "p-FullAWSAccess", AwsManaged: true }]);
  });

  it("fails once for a scripted reason, leaving the email free", async () => {
    const harness = new OrganizationHarness();
    harness.sandbox.failNextAccount("INTERNAL_FAILURE");
    expect(await harness.outcome(await harness.request("a"))).toMatchObject({
      State: "FAILED",
      FailureReason: "INTERNAL_FAILURE",
    });
    expect(await harness.account("a")).toMatch(/^\d{12}$/);
  });

  it("fails a repeat of a request in progress, and any other use of its email", async () => {
    const harness = new OrganizationHarness();
    await harness.request("a");
    await harness.request("a");
    await harness.request("b", "A@example.com");
    await harness.outcome(await harness.request("a", "second@example.com"));
    const { CreateAccountStatuses = [] } = await harness.api.listCreateAccountStatus({ States: ["FAILED"] });
    expect(CreateAccountStatuses.map((status) => status.FailureReason)).toEqual([
      "CONCURRENT_ACCOUNT_MODIFICATION",
      "EMAIL_ALREADY_EXISTS",
    ]);
    expect(harness.truth.accounts.map(({ name }) => name)).toEqual(["a", "a"]);
  });

  it("allows five in progress", async () => {
    const harness = new OrganizationHarness();
    for (const name of "abcde") await harness.request(name);
    await refused(harness.request("f"), CONSTRAINT, "ACCOUNT_CREATION_RATE_LIMIT_EXCEEDED");
  });

  it("has room for 50 members, closed ones included", async () => {
    const harness = new OrganizationHarness();
    for (let n = 0; n < 49; n++) await harness.account(`a${n}`);
    await harness.api.closeAccount({ AccountId: await harness.account("last") });
    harness.clock.advance(DAY);
    await refused(harness.request("extra"), CONSTRAINT, "ACCOUNT_NUMBER_LIMIT_EXCEEDED");
  });

  it("waits for a new organization, which holds ten accounts in all", async () => {
    const harness = new OrganizationHarness();
    const api = harness.clientOf(OTHER);
    const create = (n: number) => api.createAccount({ AccountName: "a", Email: `a${n}@example.com` });
    await api.createOrganization({});
    await refused(create(0), "FinalizingOrganizationException");
    for (let n = 0; n < 9; n++) {
      harness.clock.advance(2 * MINUTE);
      await create(n);
    }
    await refused(create(9), CONSTRAINT, "ACCOUNT_NUMBER_LIMIT_EXCEEDED");
    expect((await harness.outcome(await harness.request("a0"))).FailureReason).toBe("EMAIL_ALREADY_EXISTS");
  });

  it("names the constraint that bad input breaks", async () => {
    const harness = new OrganizationHarness();
    await refused(harness.request("a", "not-an-email"), INVALID_INPUT, "INVALID_PATTERN");
    await refused(harness.request("a".repeat(51)), INVALID_INPUT, "MAX_LENGTH_EXCEEDED");
  });
});

describe("member accounts", () => {
  it("move only from their present parent", async () => {
    const harness = new OrganizationHarness();
    const AccountId = await harness.account("a");
    const [root, one, two] = [harness.truth.rootId, await harness.unit("one"), await harness.unit("two")];
    const move = (SourceParentId: string, DestinationParentId: string) =>
      harness.api.moveAccount({ AccountId, SourceParentId, DestinationParentId });
    await refused(move(two, one), "SourceParentNotFoundException");
    await refused(move(root, "ou-none-00000000"), "DestinationParentNotFoundException");
    await move(root, one);
    await refused(move(root, one), "DuplicateAccountException");
    expect((await harness.api.listParents({ ChildId: AccountId })).Parents).toEqual([
      { Id: one, Type: "ORGANIZATIONAL_UNIT" },
    ]);
    expect((await harness.api.listAccountsForParent({ ParentId: one })).Accounts).toMatchObject([{ Id: AccountId }]);
    await refused(
      harness.api.deleteOrganizationalUnit({ OrganizationalUnitId: one }),
      "OrganizationalUnitNotEmptyException",
    );
  });

  it("close slowly, stay listed for 90 days and keep their email for ever", async () => {
    const harness = new OrganizationHarness();
    const AccountId = await harness.account("a");
    await harness.api.closeAccount({ AccountId });
    expect((await harness.api.describeAccount({ AccountId })).Account).toMatchObject({
      State: "PENDING_CLOSURE",
      Status: "PENDING_CLOSURE",
    });
    harness.clock.advance(89 * DAY);
    expect((await harness.api.listAccounts({})).Accounts?.[1]).toMatchObject({ State: "CLOSED", Status: "SUSPENDED" });
    await refused(harness.api.closeAccount({ AccountId }), "AccountAlreadyClosedException");
    harness.clock.advance(2 * DAY);
    await refused(harness.api.describeAccount({ AccountId }), "AccountNotFoundException");
    expect((await harness.outcome(await harness.request("a"))).FailureReason).toBe("EMAIL_ALREADY_EXISTS");
  });

  it("close three at a time and 250 in 30 days", async () => {
    const seed = new OrganizationHarness();
    await seed.account("a");
    const world = seed.sandbox.snapshot() as { organizations: [{ members: object[] }] };
    const ids = Array.from({ length: 251 }, (_, n) => `${500_000_000_000 + n}`);
    const [organization] = world.organizations;
    organization.members = ids.map((id) => ({ ...organization.members[0], id }));
    const { api, clock } = new OrganizationHarness({ world });
    const close = (n: number) => api.closeAccount({ AccountId: ids[n] });
    clock.advance(DAY);
    for (let n = 0; n < 3; n++) await close(n);
    await refused(close(3), CONSTRAINT, "CLOSE_ACCOUNT_REQUESTS_LIMIT_EXCEEDED");
    for (let n = 3; n < 250; n++) {
      clock.advance(MINUTE);
      await close(n);
    }
    await refused(close(250), CONSTRAINT, "CLOSE_ACCOUNT_QUOTA_EXCEEDED");
    clock.advance(30 * DAY);
    await close(250);
  });

  it("leave only after four days, once they can stand alone", async () => {
    const harness = new OrganizationHarness();
    const AccountId = await harness.account("a");
    const remove = () => harness.api.removeAccountFromOrganization({ AccountId });
    await refused(remove(), CONSTRAINT, "WAIT_PERIOD_ACTIVE");
    harness.clock.advance(4 * DAY);
    await refused(remove(), CONSTRAINT, "MEMBER_ACCOUNT_PAYMENT_INSTRUMENT_REQUIRED");
    await refused(harness.api.deleteOrganization({}), "OrganizationNotEmptyException");
    harness.sandbox.setRemovalObstacle(AccountId, undefined);
    await remove();
    expect(harness.truth.accounts).toEqual([]);
  });

  it("may only describe the organization, whose management account stays", async () => {
    const harness = new OrganizationHarness();
    const member = harness.clientOf(await harness.account("a"));
    expect((await member.describeOrganization({})).Organization?.MasterAccountId).toBe(MANAGEMENT);
    await refused(member.listAccounts({}), "AccessDeniedException");
    await refused(member.createOrganization({}), "AlreadyInOrganizationException");
    await refused(harness.api.closeAccount({ AccountId: MANAGEMENT }), CONSTRAINT, "CANNOT_CLOSE_MANAGEMENT_ACCOUNT");
    await refused(
      harness.api.removeAccountFromOrganization({ AccountId: MANAGEMENT }),
      "MasterCannotLeaveOrganizationException",
    );
  });

  it.each(["State", "Status"] as const)("can report %s alone", async (accountStateMembers) => {
    const { api } = new OrganizationHarness({ quirks: { accountStateMembers } });
    const { Account = {} } = await api.describeAccount({ AccountId: MANAGEMENT });
    expect(Object.keys(Account).filter((member) => member.startsWith("Stat"))).toEqual([accountStateMembers]);
  });
});
