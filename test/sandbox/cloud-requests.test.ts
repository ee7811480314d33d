import { CloudControl } from "@aws-sdk/client-cloudcontrol";
import { describe, expect, it } from "vitest";
import { DAY, HOUR, SECOND } from "../../src/model/clock.ts";
import { CloudHarness, failed, SUCCESS, set, WIDGET } from "./cloud-harness.ts";
import { clientConfig, expectRefusal, INVALID, NOT_FOUND, START, THROTTLED } from "./harness.ts";

const A = { Name: "a" };

describe("a Cloud Control request", () => {
  it("is in progress, with a time for the next poll, until it succeeds", async () => {
    const harness = new CloudHarness();
    const first = await harness.widgets.start(A);
    expect(first).toMatchObject({
      Operation: "CREATE",
      OperationStatus: "IN_PROGRESS",
      Identifier: "a",
      RetryAfter: new Date(START + 2 * SECOND),
    });
    harness.clock.advance(2 * SECOND);
    const last = await harness.status(first);
    expect(last).toMatchObject({ ...SUCCESS, EventTime: first.RetryAfter });
    expect(last.RetryAfter).toBeUndefined();
  });

  it("reports a generated identifier late, but before success", async () => {
    const harness = new CloudHarness();
    const first = await harness.widgets.start({});
    expect(first.Identifier).toBeUndefined();
    harness.clock.advance(SECOND);
    expect(await harness.status(first)).toMatchObject({
      OperationStatus: "IN_PROGRESS",
      Identifier: expect.any(String),
    });
  });

  it("names the resource that already exists, and leaves it alone", async () => {
    const { widgets } = new CloudHarness();
    await widgets.created({ ...A, Size: 2 });
    expect(await widgets.create({ ...A, Size: 3 })).toMatchObject({ ...failed("AlreadyExists"), Identifier: "a" });
    expect((await widgets.read("a")).Size).toBe(2);
  });

  it("holds off every other mutation of its resource", async () => {
    const { widgets } = new CloudHarness();
    const { RequestToken = "" } = await widgets.start(A);
    for (const attempt of [() => widgets.start(A), () => widgets.update("a"), () => widgets.delete("a")]) {
      const message = await expectRefusal(
        attempt(),
        "ConcurrentOperationException",
        "Concurrent operation found for resource",
      );
      expect(message).toContain(RequestToken);
    }
    await widgets.created({ Name: "b" });
  });

  it("is forgotten after seven days, and unknown in another region", async () => {
    const harness = new CloudHarness();
    const first = await harness.widgets.start(A);
    const elsewhere = new CloudControl(clientConfig(harness.sandbox, "eu-west-1"));
    const { RequestToken } = first;
    await expectRefusal(
      elsewhere.getResourceRequestStatus({ RequestToken }),
      "RequestTokenNotFoundException",
      "not found",
    );
    harness.clock.advance(7 * DAY - 1);
    expect(await harness.status(first)).toMatchObject(SUCCESS);
    harness.clock.advance(1);
    await expectRefusal(harness.status(first), "RequestTokenNotFoundException", "not found");
  });

  it("can be cancelled while it is open", async () => {
    const harness = new CloudHarness();
    const { RequestToken } = await harness.widgets.start(A);
    const { ProgressEvent = {} } = await harness.api.cancelResourceRequest({ RequestToken });
    expect(ProgressEvent.OperationStatus).toBe("CANCEL_IN_PROGRESS");
    expect((await harness.outcome(ProgressEvent)).OperationStatus).toBe("CANCEL_COMPLETE");
    expect(harness.sandbox.cloudResources()).toEqual([]);
    const again = await harness.api.cancelResourceRequest({ RequestToken });
    expect(again.ProgressEvent?.OperationStatus).toBe("CANCEL_COMPLETE");

    const finished = await harness.outcome(await harness.widgets.start(A));
    const late = harness.api.cancelResourceRequest({ RequestToken: finished.RequestToken });
    await expectRefusal(late, "ValidationException", "is already in status SUCCESS");
  });

  it("is listed by operation and status", async () => {
    const { widgets, api } = new CloudHarness();
    await widgets.created(A);
    await widgets.delete("a");
    const { RequestToken } = await widgets.delete("a");
    const listed = await api.listResourceRequests({
      ResourceRequestStatusFilter: { Operations: ["DELETE"], OperationStatuses: ["FAILED"] },
    });
    expect(listed.ResourceRequestStatusSummaries).toMatchObject([{ RequestToken }]);
    expect((await api.listResourceRequests({})).ResourceRequestStatusSummaries).toHaveLength(3);
  });

  it("carries on in each world restored from a snapshot, separately", async () => {
    const harness = new CloudHarness();
    await harness.widgets.created({ Name: "old", Steps: ["x"] });
    const first = await harness.widgets.start(A, "token");
    const world = harness.sandbox.snapshot();
    const [one, two] = [new CloudHarness({ world }), new CloudHarness({ world })];
    expect(await one.outcome(first)).toMatchObject(SUCCESS);
    expect((await one.widgets.start(A, "token")).RequestToken).toBe(first.RequestToken);
    one.sandbox.editCloudResource(WIDGET, "old", ({ Steps }) => (Steps as string[]).push("y"));
    expect((await one.widgets.read("old")).Steps).toEqual(["x", "y"]);
    expect((await two.widgets.read("old")).Steps).toEqual(["x"]);
  });

  it("is over by the next call at infinite speed, and its token still counts", async () => {
    const harness = new CloudHarness({ speed: Number.POSITIVE_INFINITY });
    const first = await harness.widgets.start(A, "token");
    expect(await harness.widgets.start(A, "token")).toMatchObject({ ...SUCCESS, RequestToken: first.RequestToken });
  });
});

describe("a client token", () => {
  it("replays its request for 36 hours, even after the resource is deleted", async () => {
    const { widgets, clock, sandbox } = new CloudHarness();
    const { RequestToken } = await widgets.create(A, "token");
    await widgets.delete("a");
    clock.advance(START + 36 * HOUR - 1 - clock.now());
    expect(await widgets.create(A, "token")).toMatchObject({ ...SUCCESS, RequestToken });
    expect(sandbox.cloudResources()).toEqual([]);
    clock.advance(1);
    expect((await widgets.create(A, "token")).RequestToken).not.toBe(RequestToken);
    expect(sandbox.cloudResources()).toHaveLength(1);
  });

  it("replays a failure without running anything", async () => {
    const { widgets, sandbox } = new CloudHarness();
    sandbox.failNextRequest({ errorCode: "NetworkFailure" });
    const failure = await widgets.create(A, "token");
    expect(await widgets.create(A, "token")).toMatchObject({
      ...failed("NetworkFailure"),
      RequestToken: failure.RequestToken,
    });
    expect(sandbox.cloudResources()).toEqual([]);
    expect(await widgets.create(A, "another")).toMatchObject(SUCCESS);
  });

  it("recovers a request whose reply was lost", async () => {
    const { widgets, sandbox } = new CloudHarness();
    sandbox.addFault({ match: { action: "CreateResource" }, effect: "lose-reply" });
    await expect(widgets.start({}, "token")).rejects.toThrow("socket hang up");
    expect(await widgets.create({}, "token")).toMatchObject(SUCCESS);
    expect(sandbox.cloudRequests()).toMatchObject([{ clientToken: "token", operation: "CREATE", status: "SUCCESS" }]);
  });

  it("is refused with other parameters, or with other characters", async () => {
    const { widgets } = new CloudHarness();
    const { RequestToken } = await widgets.start(A, "token");
    const conflict = `is already associated with an existing operation with RequestToken ${RequestToken}`;
    await expectRefusal(widgets.start({ Name: "b" }, "token"), "ClientTokenConflictException", conflict);
    await expectRefusal(widgets.start({ Name: "b" }, "a_b"), INVALID, "clientToken");
  });
});

describe("NotFound", () => {
  it("refuses a read or an update of something absent at once, and fails its deletion later", async () => {
    const { widgets } = new CloudHarness();
    expect(await expectRefusal(widgets.read("a"), NOT_FOUND, "Handler returned status FAILED")).toContain(
      "HandlerErrorCode: NotFound",
    );
    await expectRefusal(widgets.update("a", set("/Size", 2)), NOT_FOUND, "HandlerErrorCode: NotFound");
    expect(await widgets.delete("a")).toMatchObject(failed("NotFound"));
  });

  it("can last a while after a creation", async () => {
    const { widgets, clock } = new CloudHarness({ quirks: { notFoundAfterCloudControlCreate: 10 * SECOND } });
    await widgets.start(A);
    clock.advance(12 * SECOND - 1);
    await expectRefusal(widgets.read("a"), NOT_FOUND, "NotFound");
    clock.advance(1);
    expect(await widgets.read("a")).toMatchObject(A);
  });

  it("can last for good, while deletion still works", async () => {
    const { widgets, sandbox, clock } = new CloudHarness();
    sandbox.makeUnreadable(WIDGET);
    await widgets.created(A);
    clock.advance(DAY);
    await expectRefusal(widgets.read("a"), NOT_FOUND, "NotFound");
    expect(await widgets.delete("a")).toMatchObject(SUCCESS);
    expect(sandbox.cloudResources()).toEqual([]);
  });
});

describe("a scripted failure", () => {
  it("waits for its type and operation, and fires once", async () => {
    const { widgets, sandbox } = new CloudHarness();
    sandbox.failNextRequest({ typeName: "Test::Shop::Other", errorCode: "AccessDenied" });
    sandbox.failNextRequest({ typeName: WIDGET, operation: "DELETE", errorCode: "Throttling", message: "Slow down" });
    await widgets.created(A);
    expect(await widgets.delete("a")).toMatchObject(failed("Throttling", "Slow down"));
    expect(await widgets.delete("a")).toMatchObject(SUCCESS);
  });

  it("can leave a half-built resource, which it names", async () => {
    const { widgets, sandbox } = new CloudHarness();
    sandbox.failNextRequest({ errorCode: "NotStabilized", halfBuilt: true });
    const event = await widgets.create({});
    expect(event).toMatchObject(failed("NotStabilized"));
    expect(sandbox.cloudResources(WIDGET)).toMatchObject([{ identifier: event.Identifier }]);
  });
});

describe("Cloud Control's rates", () => {
  it("throttle a burst of lists", async () => {
    const { widgets, clock } = new CloudHarness({ rateLimits: true });
    for (let count = 0; count < 25; count++) await widgets.list();
    await expectRefusal(widgets.list(), THROTTLED, "Rate exceeded");
    clock.advance(SECOND);
    expect(await widgets.list()).toEqual([]);
  });

  it("throttle a burst of DescribeType", async () => {
    const harness = new CloudHarness({ rateLimits: true });
    for (let count = 0; count < 10; count++) await harness.describeType(WIDGET);
    await expectRefusal(harness.describeType(WIDGET), "Throttling", "Rate exceeded");
  });
});
