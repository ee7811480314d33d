import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { GetCallerIdentityCommand } from "@aws-sdk/client-sts";
import { describe, expect, it, type TestContext, vi } from "vitest";
import { Accounts } from "../../src/aws/accounts.ts";
import { STS } from "../../src/aws/aws.ts";
import { CircuitBreaker } from "../../src/engine/pacing/circuit-breaker.ts";
import { HOUR, MINUTE, SECOND, systemClock } from "../../src/model/clock.ts";
import { eventually, REGION, table } from "../support/cli.ts";
import { autoscaling, capacity, table as scalableTable } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";

describe("a stalled reply", () => {
  it("to a create is given up after 30 s, and the create is not sent again", async () => {
    const rig = new Rig();
    rig.sandbox.addFault({ match: { action: "CreateTable" }, effect: "stall" });
    const run = await rig.settle([table("orders")]);
    expect(run.calls.filter(({ write }) => write)).toHaveLength(1);
    expect(run.elapsed).toBeGreaterThan(30 * SECOND);
    expect(rig.record()?.history[0]?.error).toBe(
      "CreateTable got no reply from the endpoint http://127.0.0.1 (timed out after 30s)",
    );
  });

  it("to a write frees its worker too", async () => {
    const rig = new Rig();
    const stalled = Array.from({ length: 12 }, (_, at) => table(`stalled-${at}`));
    const when = ({ write, input }) => write && /^stalled/.test(input.TableName);
    rig.sandbox.addFault({ match: { when }, effect: "stall", times: Infinity });
    const { accepted } = await rig.settle([...stalled, table("orders")]);
    const sentAt = (name: string) => accepted.find(({ input }) => input.TableName === name)?.at;
    expect(sentAt("orders") - sentAt("stalled-0")).toBeLessThan(10_000);
  });

  it("holds up no other resource, though more are stalled than there are workers", async () => {
    const rig = new Rig();
    const stalled = Array.from({ length: 12 }, (_, at) => table(`stalled-${at}`));
    const when = ({ input }) => /^stalled/.test(input.TableName);
    rig.sandbox.addFault({ match: { when }, effect: "stall", times: Infinity });
    const start = rig.clock.now();
    const run = await rig.apply([...stalled, table("orders")]);
    expect(run.outcomes.map((outcome) => outcome?.type)).toEqual([...stalled.map(() => "retry"), "settled"]);
    expect(run.accepted[0].at - start).toBeLessThan(5 * SECOND);
  });

  it("ends Synced=True under watch", async () => {
    const rig = new Rig();
    await rig.settle([table("orders")]);
    rig.sandbox.addFault({ match: { action: "DescribeTable" }, effect: "stall", times: Infinity });
    await rig.watch([table("orders")], () => rig.clock.sleep(11 * MINUTE));
    expect(rig.condition("Synced")).toMatchObject({ status: "False", message: expect.stringContaining("timed out") });
  });

  it("to one resource, however often, does not make the breaker hold back a healthy one", () => {
    const breaker = new CircuitBreaker();
    for (let count = 0; count < 10; count++) breaker.record({ class: "transient", message: "timed out" }, 0);
    expect(breaker.refusal("dynamodb", MINUTE, { urgent: false, healthy: false })).toBeUndefined();
    expect(breaker.refusal("dynamodb", MINUTE, { urgent: false, healthy: false })).toMatchObject({ heldBack: true });
    expect(breaker.refusal("dynamodb", MINUTE, { urgent: false, healthy: true })).toBeUndefined();
  });
});

describe("FailedResourceAccessException", () => {
  const manifests = [scalableTable(capacity(1)), ...autoscaling("Read")];
  const refuse = (rig: Rig, times: number) =>
    rig.sandbox.addFault({
      match: { action: "PutScalingPolicy" },
      effect: { error: { code: "FailedResourceAccessException", message: "Unable to retrieve alarms" } },
      times,
    });

  it("is retried while a new permission takes effect", async () => {
    const rig = new Rig();
    refuse(rig, 3);
    expect((await rig.settle(manifests)).refused).toHaveLength(3);
  });

  it("is permanent if it lasts, and then tried once an hour", async () => {
    const rig = new Rig();
    refuse(rig, Infinity);
    expect((await rig.apply(manifests)).outcomes.at(-1)).toMatchObject({ type: "retry", class: "permanent" });
    const before = rig.sandbox.calls.length;
    await rig.watch(manifests, () => rig.clock.sleep(3 * HOUR));
    expect(rig.sandbox.calls.slice(before).filter(({ write }) => write).length).toBeLessThanOrEqual(4);
  });
});

/** A server that sends headers and no more, and accounts whose deadlines pass when the test says. */
async function withStalledServer(test: TestContext) {
  const open = new Set<Socket>();
  const server = createServer((request, response) => {
    open.add(request.socket.on("close", () => open.delete(request.socket)));
    response.writeHead(200, { "content-length": "100" }).flushHeaders();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const folder = mkdtempSync(join(tmpdir(), "evenkeel-"));
  let time = new AbortController();
  const setTimer = (_milliseconds: number, wake: () => void) => {
    const cancelled = new AbortController();
    const sleeping = systemClock.sleep(HOUR, AbortSignal.any([cancelled.signal, time.signal]));
    void sleeping.then(() => cancelled.signal.aborted || wake());
    return () => cancelled.abort();
  };
  test.onTestFinished(() => {
    server.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  const passTime = () => {
    const passed = time;
    time = new AbortController();
    passed.abort();
  };
  const connect = (profile?: string) => {
    const accounts = new Accounts({ clock: { ...systemClock, setTimer }, endpointUrl: url, profile });
    test.onTestFinished(() => accounts.close());
    return () =>
      accounts
        .of()
        .locate(STS, REGION)
        .catch(({ details }) => details);
  };
  const useConfig = (text: string) => {
    writeFileSync(join(folder, "config"), text);
    vi.stubEnv("AWS_CONFIG_FILE", join(folder, "config"));
  };
  return { url, folder, open, passTime, connect, useConfig };
}

type Bed = Awaited<ReturnType<typeof withStalledServer>>;

describe("the deadline", () => {
  const sources: Record<string, (bed: Bed) => string | undefined> = {
    "a call": () => undefined,
    "a profile's AssumeRole": ({ useConfig }) => {
      useConfig(
        "[profile base]\naws_access_key_id=a\naws_secret_access_key=b\n" +
          "[profile role]\nsource_profile=base\nrole_arn=arn:aws:iam::111122223333:role/deploy\n",
      );
      return "role";
    },
    SSO: ({ useConfig, folder }) => {
      const start = "http://127.0.0.1/start";
      const cache = join(folder, ".aws", "sso", "cache");
      mkdirSync(cache, { recursive: true });
      const token = { accessToken: "token", expiresAt: new Date(Date.now() + HOUR) };
      writeFileSync(join(cache, `${createHash("sha1").update(start).digest("hex")}.json`), JSON.stringify(token));
      vi.stubEnv("HOME", folder);
      useConfig(`[profile sso]\nsso_start_url=${start}\nsso_region=${REGION}\nsso_account_id=1\nsso_role_name=a\n`);
      return "sso";
    },
    "container credentials": ({ url }) => {
      vi.stubEnv("AWS_ACCESS_KEY_ID", "").stubEnv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url);
    },
    "instance metadata": ({ url }) => {
      vi.stubEnv("AWS_ACCESS_KEY_ID", "").stubEnv("AWS_EC2_METADATA_SERVICE_ENDPOINT", url);
      vi.stubEnv("AWS_EC2_METADATA_DISABLED", "false");
    },
  };

  it.for(Object.keys(sources))("ends %s, frees its socket, and lets the next try start afresh", async (name, test) => {
    const bed = await withStalledServer(test);
    // The SDK's own AssumeRole and SSO clients would try again by themselves.
    vi.stubEnv("AWS_MAX_ATTEMPTS", "1");
    const locate = bed.connect(sources[name](bed));
    for (let attempt = 0; attempt < 2; attempt++) {
      const failure = locate();
      await eventually(() => expect(bed.open.size).toBe(1));
      bed.passTime();
      expect(await failure).toMatchObject({ class: "transient", message: expect.stringContaining("timed out after") });
      await eventually(() => expect(bed.open.size).toBe(0));
    }
  });

  it("ends a credential_process that hangs", async (test) => {
    const { folder, useConfig, connect, passTime } = await withStalledServer(test);
    const pidFile = join(folder, "pid");
    useConfig(`[profile slow]\ncredential_process=echo $$ > ${pidFile} && exec sleep 60\n`);
    const failure = connect("slow")();
    await eventually(() => expect(readFileSync(pidFile, "utf8")).toMatch(/^\d+\n/));
    passTime();
    expect(await failure).toMatchObject({ remedy: expect.stringContaining("credential_process") });
    await eventually(() => expect(() => process.kill(Number(readFileSync(pidFile, "utf8")), 0)).toThrow());
  });

  it("does not run out in a queue behind stalled calls", async (test) => {
    const { url, open } = await withStalledServer(test);
    const accounts = new Accounts({ clock: systemClock, endpointUrl: url });
    const calls = Array.from({ length: 55 }, () =>
      accounts.of().callOnce(STS, REGION, "GetCallerIdentity", (client) => client.send(new GetCallerIdentityCommand())),
    );
    await eventually(() => expect(open.size).toBe(55));
    accounts.close();
    await Promise.allSettled(calls);
  });
});
