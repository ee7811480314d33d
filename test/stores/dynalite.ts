import { once } from "node:events";
import { createServer, request, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import dynalite from "dynalite";
import type { TestContext } from "vitest";
import { openDynamoStore, readDynamoStore } from "../../src/stores/dynamodb/open.ts";
import { REGION } from "../support/cli.ts";

export interface Call {
  readonly action: string;
  /** The sort key of the item, if the call is for one. */
  readonly key: string;
}

/** What becomes of a call. Undefined lets it through. */
export type Disposition = "deny" | "lose the reply" | "empty" | "stall" | "forbidden page" | undefined;

async function listen(server: Server, test: TestContext) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.onTestFinished(async () => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** dynalite, behind a relay that logs each call and can delay it, lose its reply or answer it itself. */
export async function withStateTable(test: TestContext) {
  const direct = await listen(dynalite({ createTableMs: 20 }), test);
  const calls: Call[] = [];
  const network = { dispositionOf: (_call: Call): Disposition | Promise<Disposition> => undefined };
  const relay = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const { Key, Item } = JSON.parse(body.toString());
    const call = { action: String(incoming.headers["x-amz-target"]).split(".")[1], key: (Key ?? Item)?.key?.S ?? "" };
    calls.push(call);
    const disposition = await network.dispositionOf(call);
    if (disposition === "empty") return outgoing.end();
    if (disposition === "stall") return outgoing.writeHead(200).flushHeaders();
    if (disposition === "forbidden page") return outgoing.writeHead(403).end("<html>Forbidden</html>");
    if (disposition === "deny") {
      outgoing.writeHead(400, { "content-type": "application/x-amz-json-1.0" });
      return outgoing.end(JSON.stringify({ __type: "AccessDeniedException", message: `no ${call.action}` }));
    }
    request(direct, { method: "POST", headers: incoming.headers }, (reply) => {
      if (disposition === undefined) return reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
      reply.resume();
      outgoing.destroy();
    })
      .on("error", () => outgoing.destroy())
      .end(body);
  });
  const endpoint = await listen(relay, test);
  const client = new DynamoDB({ endpoint: direct, region: REGION });
  test.onTestFinished(() => client.destroy());
  const location = { table: "states", stack: "shop", region: REGION, endpoint };
  const itemAt = (key: string) => ({ TableName: "states", Key: { stack: { S: "shop" }, key: { S: key } } });

  return {
    client,
    calls,
    network,
    location,
    url: `dynamodb://states/shop?region=${REGION}&endpoint=${endpoint}`,
    open: (options = {}) => openDynamoStore(location, { newStackId: "shop", ...options }),
    read: () => readDynamoStore(location),
    writes: () => calls.filter(({ action }) => !/^(Describe|Get|Query)/.test(action)),
    keys: async () => {
      const keys: string[] = [];
      let start: object | undefined;
      do {
        const page = await client.scan({ TableName: "states", ExclusiveStartKey: start });
        keys.push(...page.Items.map(({ key }) => key.S));
        start = page.LastEvaluatedKey;
      } while (start);
      return keys.sort();
    },
    set: (key: string, attribute: string, Value: object) =>
      client.updateItem({ ...itemAt(key), AttributeUpdates: { [attribute]: { Action: "PUT", Value } } }),
    drop: (key: string) => client.deleteItem(itemAt(key)),
    /** Holds up the next call that matches. It resolves, once that has come, to the function that lets it go on. */
    holdNext: (matches: (call: Call) => boolean) =>
      new Promise<() => void>((arrived) => {
        network.dispositionOf = (call) => {
          if (!matches(call)) return undefined;
          network.dispositionOf = () => undefined;
          return new Promise((resume) => arrived(() => resume(undefined)));
        };
      }),
  };
}
