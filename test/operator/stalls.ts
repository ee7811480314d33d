import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { systemClock } from "../../src/model/clock.ts";
import { KubeClient } from "../../src/operator/kube/client.ts";
import { listEach } from "../../src/operator/kube/objects.ts";
import { healthOf } from "../../src/operator/monitoring/health.ts";
import { eventually } from "../support/cli.ts";
import { type SetupOf, table } from "./setup.ts";

async function listening(server, test): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

const trickle = (response: ServerResponse) => {
  const timer = setInterval(() => response.write("\n"), 10);
  response.on("close", () => clearInterval(timer));
};

/** What stands in the API server's place, by path. */
const REPLIES: Record<string, [(response: ServerResponse) => unknown, RegExp]> = {
  "/silent": [() => undefined, /did not end within/],
  "/trickling": [trickle, /did not end within/],
  "/empty": [(response) => response.end(), /HTTP 200 and an empty body/],
  "/no-object": [(response) => response.end("{}"), /HTTP 200/],
  "/no-items": [(response) => response.end('{"kind":"SecretList","metadata":{"resourceVersion":"1"}}'), /HTTP 200/],
  "/no-route": [(response) => response.writeHead(404).end("404 page not found\n"), /HTTP 404/],
  "/no-route-in-json": [(response) => response.writeHead(404).end('{"message":"no route"}'), /HTTP 404/],
  "/html": [
    (response) => response.writeHead(502, { "content-type": "text/html" }).end("<html>"),
    /HTTP 502 .*text\/html/,
  ],
};

export function describeStalls(setupOf: SetupOf) {
  describe("a call goes wrong", () => {
    it("no stalled, empty or foreign reply from Kubernetes is waited for, or taken for absence", async (test) => {
      const { cluster, folder } = await setupOf(test);
      const [cert, key] = ["crt", "key"].map((end) => readFileSync(join(cluster.folder, "certs", `apiserver.${end}`)));
      const server = createSecureServer({ cert, key }, ({ url = "" }, response) =>
        REPLIES[url.replace(/\?.*/, "")]?.[0](response),
      );
      const [origin, kubeconfig] = [`https://127.0.0.1:${await listening(server, test)}`, join(folder, "kubeconfig")];
      writeFileSync(kubeconfig, readFileSync(cluster.kubeconfig, "utf8").replace(cluster.url, origin));
      for (const [path, [, why]] of Object.entries(REPLIES)) {
        const kube = new KubeClient({ kubeconfig }, systemClock, why.source.includes("within") ? 200 : undefined);
        const calls = [kube.find(path), kube.send("DELETE", path), listEach(kube, path, {}, () => undefined, {})];
        // A watch with no events is no fault.
        if (path !== "/empty") calls.push(kube.stream(path, {}, () => undefined));
        for (const error of await Promise.all(calls.map((call) => call.catch((thrown) => thrown)))) {
          expect(error).toMatchObject({ isTransient: true, status: undefined, message: expect.stringMatching(why) });
          expect(error.message).toContain(origin + path);
        }
        kube.close();
      }
      const real = new KubeClient({ kubeconfig: cluster.kubeconfig }, systemClock);
      test.onTestFinished(() => real.close());
      for (const path of ["/api/v1/namespaces/none", "/apis/none.example.com/v1/things"])
        expect(await real.find(path)).toBeUndefined();
    });

    it("a stuck check shows in status, poll lag and /readyz, and holds up no other object", async (test) => {
      const setup = await setupOf(test);
      const sandboxUrl = setup.environment.AWS_ENDPOINT_URL;
      let held: (() => void)[] | undefined;
      const proxy = createServer(async (request, response) => {
        const body = await buffer(request);
        if (held && body.includes('"stuck"')) await new Promise<void>((resolve) => held?.push(resolve));
        const reply = await fetch(sandboxUrl + request.url, { method: "POST", headers: request.headers, body });
        response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
      });
      setup.environment.AWS_ENDPOINT_URL = `http://127.0.0.1:${await listening(proxy, test)}`;
      const operator = setup.start(["--poll", "1s"]);
      await setup.apply(table("stuck"));
      await setup.settled("stuck");
      held = [];
      await eventually(() => expect(held).not.toEqual([]));
      await setup.apply(table("stuck", { tags: { edited: "yes" } }), table("other"));
      await setup.settled("other");
      await setup.says("stuck", "has not ended");
      const ready = await operator.fetch("/readyz");
      expect([ready.status, await ready.text()]).toEqual([503, expect.stringContaining("/stuck has not ended")]);
      expect(await (await operator.fetch("/metrics")).text()).toMatch(/^evenkeel_poll_lag_seconds \d\d/m);
      const releases = held;
      held = undefined;
      for (const release of releases) release();
      expect((await setup.settled("stuck")).status.atProvider.tagsAll).toMatchObject({ edited: "yes" });
      expect((await operator.fetch("/readyz")).status).toBe(200);
    });

    it("/healthz fails only for work that has outlasted every deadline", () => {
      const after = (age: number) =>
        healthOf([[{ depth: 0, lag: age, running: new Map([["a", age]]) }, (key) => key]], 1000);
      expect(
        [after(500), after(2000), after(31_000)].map((health) => Object.values(health).filter(Boolean).length),
      ).toEqual([0, 1, 2]);
    });

    it("the Lease is renewed while the main thread is busy", async (test) => {
      const setup = await setupOf(test);
      const [script, gate] = [join(setup.folder, "block.mjs"), join(setup.folder, "gate")];
      writeFileSync(
        script,
        `import { existsSync } from "node:fs";
         process.on("SIGUSR2", () => {
           while (!existsSync(${JSON.stringify(gate)})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
         });`,
      );
      setup.environment.NODE_OPTIONS = `--import=${pathToFileURL(script)}`;
      const operator = setup.start();
      const [namespace, name] = (await operator.logs("started")).lease.split("/");
      await operator.logs("loaded");
      operator.child.kill("SIGUSR2");
      // Five renewals outlast the time for which one is trusted.
      const renewals = new Set();
      await eventually(async () => {
        const { body } = await setup.cluster.request(
          "GET",
          `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/${name}`,
        );
        expect(renewals.add(body.spec.renewTime).size).toBeGreaterThan(5);
      });
      writeFileSync(gate, "");
      await setup.apply(table("orders"));
      await setup.settled("orders");
      expect([operator.entries("leading").length, operator.entries("deposed")]).toEqual([1, []]);
    });
  });
}
