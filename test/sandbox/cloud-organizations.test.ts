import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import type { SandboxOptions } from "../../src/sandbox/index.ts";
import { CloudHarness, failed, SUCCESS, set } from "./cloud-harness.ts";
import { expectRefusal, NOT_FOUND } from "./harness.ts";

const named = (AccountName: string) => ({ AccountName, Email: `${AccountName}@example.com` });

function setUp(options: Partial<SandboxOptions> = {}) {
  const harness = new CloudHarness(options);
  const { id = "", rootId = "" } = harness.sandbox.organization() ?? {};
  return {
    harness,
    rootId,
    rootPath: `${id}/${rootId}/`,
    accounts: harness.type("AWS::Organizations::Account"),
    units: harness.type("AWS::Organizations::OrganizationalUnit"),
    members: () => harness.sandbox.organization()?.accounts,
  };
}

describe("a unit through Cloud Control", () => {
  it("is created, renamed, retagged and deleted, but not moved", async () => {
    const { harness, units, rootId: ParentId, rootPath } = setUp();
    const Id = await units.created({ Name: "a", ParentId, Tags: [{ Key: "old", Value: "1" }] });
    expect(await units.create({ Name: "a", ParentId })).toMatchObject({ ...failed("AlreadyExists"), Identifier: Id });
    const Tags = [{ Key: "new", Value: "2" }];
    expect(await units.update(Id, set("/Name", "b"), set("/Tags", Tags))).toMatchObject(SUCCESS);
    expect(await units.read(Id)).toEqual({
      Id,
      Name: "b",
      ParentId,
      Tags,
      Path: `${rootPath}${Id}/`,
      Arn: expect.stringContaining(Id),
    });
    await expectRefusal(units.update(Id, set("/ParentId", Id)), "NotUpdatableException", "ParentId");
    expect(await units.list({ ParentId })).toEqual([Id]);
    expect(await units.delete(Id)).toMatchObject(SUCCESS);
    expect(harness.sandbox.organization()?.units).toEqual([]);
  });

  it("conflicts with a write at the same moment", async () => {
    const { units, rootId: ParentId } = setUp();
    await units.start({ Name: "a", ParentId });
    expect(await units.create({ Name: "b", ParentId })).toMatchObject(failed("ResourceConflict"));
  });
});

describe("an account through Cloud Control", () => {
  it("is created, then moved to its parent", async () => {
    const { accounts, units, members, rootId, rootPath } = setUp({ rateLimits: true });
    const unit = await units.created({ Name: "a", ParentId: rootId });
    const id = await accounts.created({ ...named("a"), RoleName: "Admin", ParentIds: [unit] });
    expect(members()).toMatchObject([{ id, parentId: unit, roleName: "Admin" }]);
    const read = await accounts.read(id);
    expect(read).toMatchObject({ ...named("a"), AccountId: id, State: "ACTIVE", Paths: [`${rootPath}${unit}/${id}/`] });
    expect(read).not.toHaveProperty("RoleName");
    expect(await accounts.update(id, { op: "remove", path: "/ParentIds" }, set("/RoleName", "Admin"))).toMatchObject(
      SUCCESS,
    );
    expect(members()).toMatchObject([{ parentId: rootId }]);
  });

  it("keeps its name, email and role, and holds its email against others", async () => {
    const { accounts } = setUp();
    const id = await accounts.created(named("a"));
    for (const path of ["/AccountName", "/Email", "/RoleName"]) {
      expect(await accounts.update(id, set(path, "b@example.com"))).toMatchObject(
        failed("InvalidRequest", "cannot update"),
      );
    }
    expect(await accounts.create({ ...named("a"), AccountName: "b" })).toMatchObject({
      ...failed("AlreadyExists"),
      Identifier: id,
    });
  });

  it("is closed by deletion, and then reads as NotFound", async () => {
    const { accounts, members } = setUp();
    const id = await accounts.created(named("a"));
    expect(await accounts.delete(id)).toMatchObject(SUCCESS);
    expect(members()).toMatchObject([{ state: "PENDING_CLOSURE" }]);
    await expectRefusal(accounts.read(id), NOT_FOUND, "NotFound");
    expect(await accounts.delete(id)).toMatchObject(failed("NotFound"));
    expect(await accounts.list()).not.toContain(id);
  });

  it("can end NotStabilized and still arrive", async () => {
    const { harness, accounts, members } = setUp({ quirks: { accountCreationNotStabilized: true } });
    const event = await accounts.create(named("a"));
    expect(event).toMatchObject(failed("NotStabilized"));
    expect(event.Identifier).toBeUndefined();
    harness.clock.advance(MINUTE);
    expect(members()).toMatchObject([{ name: "a" }]);
  });

  it.for([
    { rateLimits: true, accepted: 3, errorCode: "Throttling" },
    { rateLimits: false, accepted: 5, errorCode: "ServiceLimitExceeded" },
  ])("fails with $errorCode after $accepted at once", async ({ rateLimits, accepted, errorCode }) => {
    const { harness, accounts, members } = setUp({ rateLimits });
    for (let count = 0; count < accepted; count++) {
      await accounts.start(named(`a${count}`));
      harness.clock.advance(SECOND);
    }
    expect(await accounts.create(named("last"))).toMatchObject(failed(errorCode));
    harness.clock.advance(2 * MINUTE);
    expect(members()).toHaveLength(accepted);
  });
});
