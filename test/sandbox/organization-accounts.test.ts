import { describe, expect, it } from "vitest";
import { DAY, MINUTE } from "../../src/model/clock.ts";
import { CONSTRAINT, INVALID_INPUT, MANAGEMENT, OrganizationBench, OTHER, refused } from "./organization-harness.ts";

describe("creating accounts", () => {
  it("takes a minute, and lands under the root with its tags and full access", async () => {
    const bench = new OrganizationBench();
    const Tags = [{ Key: "team", Value: "a" }];
    const { CreateAccountStatus: status } = await bench.api.createAccount({
      AccountName: "a",
      Email: "a@example.com",
      Tags,
    });
    expect(status).toEqual({
      Id: expect.stringMatching(/^car-/),
      AccountName: "a",
      State: "IN_PROGRESS",
      RequestedTimestamp: new Date(bench.clock.now()),
    });
    bench.clock.advance(MINUTE - 1);
    expect(bench.truth.accounts).toEqual([]);
    const { AccountId: id, State } = await bench.outcome(status?.Id);
    expect(State).toBe("SUCCEEDED");
    expect(bench.truth.accounts).toMatchObject([
      { id, parentId: bench.truth.rootId, tags: { team: "a" }, roleName: "OrganizationAccountAccessRole" },
    ]);
    const { Policies } = await bench.api.listPoliciesForTarget({ TargetId: id, Filter: "SERVICE_CONTROL_POLICY" });
    expect(Policies).toMatchObject([{ Id: "p-FullAWSAccess", AwsManaged: true }]);
  });

  it("fails once for a scripted reason, leaving the email free", async () => {
    const bench = new OrganizationBench();
    bench.sandbox.failNextAccount("INTERNAL_FAILURE");
    expect(await bench.outcome(await bench.request("a"))).toMatchObject({
      State: "FAILED",
      FailureReason: "INTERNAL_FAILURE",
    });
    expect(await bench.account("a")).toMatch(/^\d{12}$/);
  });

  it("fails a repeat of a request in progress, and any other use of its email", async () => {
    const bench = new OrganizationBench();
    await bench.request("a");
    await bench.request("a");
    await bench.request("b", "A@example.com");
    await bench.outcome(await bench.request("a", "second@example.com"));
    const { CreateAccountStatuses = [] } = await bench.api.listCreateAccountStatus({ States: ["FAILED"] });
    expect(CreateAccountStatuses.map((status) => status.FailureReason)).toEqual([
      "CONCURRENT_ACCOUNT_MODIFICATION",
      "EMAIL_ALREADY_EXISTS",
    ]);
    expect(bench.truth.accounts.map(({ name }) => name)).toEqual(["a", "a"]);
  });

  it("allows five in progress", async () => {
    const bench = new OrganizationBench();
    for (const name of "abcde") await bench.request(name);
    await refused(bench.request("f"), CONSTRAINT, "ACCOUNT_CREATION_RATE_LIMIT_EXCEEDED");
  });

  it("has room for 50 members, closed ones included", async () => {
    const bench = new OrganizationBench();
    for (let n = 0; n < 49; n++) await bench.account(`a${n}`);
    await bench.api.closeAccount({ AccountId: await bench.account("last") });
    bench.clock.advance(DAY);
    await refused(bench.request("extra"), CONSTRAINT, "ACCOUNT_NUMBER_LIMIT_EXCEEDED");
  });

  it("waits for a new organization, which holds ten accounts in all", async () => {
    const bench = new OrganizationBench();
    const api = bench.clientOf(OTHER);
    const create = (n: number) => api.createAccount({ AccountName: "a", Email: `a${n}@example.com` });
    await api.createOrganization({});
    await refused(create(0), "FinalizingOrganizationException");
    for (let n = 0; n < 9; n++) {
      bench.clock.advance(2 * MINUTE);
      await create(n);
    }
    await refused(create(9), CONSTRAINT, "ACCOUNT_NUMBER_LIMIT_EXCEEDED");
    expect((await bench.outcome(await bench.request("a0"))).FailureReason).toBe("EMAIL_ALREADY_EXISTS");
  });

  it("names the constraint that bad input breaks", async () => {
    const bench = new OrganizationBench();
    await refused(bench.request("a", "not-an-email"), INVALID_INPUT, "INVALID_PATTERN");
    await refused(bench.request("a".repeat(51)), INVALID_INPUT, "MAX_LENGTH_EXCEEDED");
  });
});

describe("member accounts", () => {
  it("move only from their present parent", async () => {
    const bench = new OrganizationBench();
    const AccountId = await bench.account("a");
    const [root, one, two] = [bench.truth.rootId, await bench.unit("one"), await bench.unit("two")];
    const move = (SourceParentId: string, DestinationParentId: string) =>
      bench.api.moveAccount({ AccountId, SourceParentId, DestinationParentId });
    await refused(move(two, one), "SourceParentNotFoundException");
    await refused(move(root, "ou-none-00000000"), "DestinationParentNotFoundException");
    await move(root, one);
    await refused(move(root, one), "DuplicateAccountException");
    expect((await bench.api.listParents({ ChildId: AccountId })).Parents).toEqual([
      { Id: one, Type: "ORGANIZATIONAL_UNIT" },
    ]);
    expect((await bench.api.listAccountsForParent({ ParentId: one })).Accounts).toMatchObject([{ Id: AccountId }]);
    await refused(
      bench.api.deleteOrganizationalUnit({ OrganizationalUnitId: one }),
      "OrganizationalUnitNotEmptyException",
    );
  });

  it("close slowly, stay listed for 90 days and keep their email for ever", async () => {
    const bench = new OrganizationBench();
    const AccountId = await bench.account("a");
    await bench.api.closeAccount({ AccountId });
    expect((await bench.api.describeAccount({ AccountId })).Account).toMatchObject({
      State: "PENDING_CLOSURE",
      Status: "PENDING_CLOSURE",
    });
    bench.clock.advance(89 * DAY);
    expect((await bench.api.listAccounts({})).Accounts?.[1]).toMatchObject({ State: "CLOSED", Status: "SUSPENDED" });
    await refused(bench.api.closeAccount({ AccountId }), "AccountAlreadyClosedException");
    bench.clock.advance(2 * DAY);
    await refused(bench.api.describeAccount({ AccountId }), "AccountNotFoundException");
    expect((await bench.outcome(await bench.request("a"))).FailureReason).toBe("EMAIL_ALREADY_EXISTS");
  });

  it("close three at a time and 250 in 30 days", async () => {
    const seed = new OrganizationBench();
    await seed.account("a");
    const world = seed.sandbox.snapshot() as { organizations: [{ members: object[] }] };
    const ids = Array.from({ length: 251 }, (_, n) => `${500_000_000_000 + n}`);
    const [organization] = world.organizations;
    organization.members = ids.map((id) => ({ ...organization.members[0], id }));
    const { api, clock } = new OrganizationBench({ world });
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
    const bench = new OrganizationBench();
    const AccountId = await bench.account("a");
    const remove = () => bench.api.removeAccountFromOrganization({ AccountId });
    await refused(remove(), CONSTRAINT, "WAIT_PERIOD_ACTIVE");
    bench.clock.advance(4 * DAY);
    await refused(remove(), CONSTRAINT, "MEMBER_ACCOUNT_PAYMENT_INSTRUMENT_REQUIRED");
    await refused(bench.api.deleteOrganization({}), "OrganizationNotEmptyException");
    bench.sandbox.setRemovalObstacle(AccountId, undefined);
    await remove();
    expect(bench.truth.accounts).toEqual([]);
  });

  it("may only describe the organization, whose management account stays", async () => {
    const bench = new OrganizationBench();
    const member = bench.clientOf(await bench.account("a"));
    expect((await member.describeOrganization({})).Organization?.MasterAccountId).toBe(MANAGEMENT);
    await refused(member.listAccounts({}), "AccessDeniedException");
    await refused(member.createOrganization({}), "AlreadyInOrganizationException");
    await refused(bench.api.closeAccount({ AccountId: MANAGEMENT }), CONSTRAINT, "CANNOT_CLOSE_MANAGEMENT_ACCOUNT");
    await refused(
      bench.api.removeAccountFromOrganization({ AccountId: MANAGEMENT }),
      "MasterCannotLeaveOrganizationException",
    );
  });

  it.each(["State", "Status"] as const)("can report %s alone", async (accountStateMembers) => {
    const { api } = new OrganizationBench({ quirks: { accountStateMembers } });
    const { Account = {} } = await api.describeAccount({ AccountId: MANAGEMENT });
    expect(Object.keys(Account).filter((member) => member.startsWith("Stat"))).toEqual([accountStateMembers]);
  });
});
