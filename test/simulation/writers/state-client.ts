// Stands for the store's SDK client, whose retries wait on real timers. It makes the same six attempts of 10 s each.
import type { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { SECOND, type VirtualClock } from "../../../src/model/clock.ts";
import type { Machine } from "./machine.ts";
import { actionOf } from "./state-table.ts";

const ATTEMPTS = 6;
const TIMEOUT = 10 * SECOND;
const LATENCY = 5;

type Answer = object | "refused";

const errorOf = (name: string, $metadata: object) => Object.assign(new Error(name), { name, $metadata });

export function stateClientOf(world: VirtualClock, machine: Machine, serve: (action: string, input) => Answer) {
  /** Undefined if no reply comes. */
  async function attempt(action: string, input): Promise<Answer | undefined> {
    const key: string = (input.Key ?? input.Item)?.key.S ?? "";
    const isWrite = /^(Put|Update|Delete)/.test(action);
    const begin = machine.call("state call", ...(isWrite && key.startsWith("record#") ? ["record write"] : []));
    begin(false);
    await machine.thawed();
    machine.checkAlive();
    const delay = isWrite ? machine.leftOf("late call") : 0;
    if (delay > 0) {
      machine.end("late call");
      // It arrives even if its sender has given up, or has died.
      const arriving = world.sleep(delay).then(() => serve(action, input));
      return delay < TIMEOUT ? arriving : undefined;
    }
    if (machine.leftOf("outage") > 0 || (isWrite && key === "lease" && machine.leftOf("renewals") > 0))
      return undefined;
    await world.sleep(LATENCY);
    const answer = serve(action, input);
    begin(true);
    return isWrite && machine.leftOf("lost replies") > 0 ? undefined : answer;
  }

  async function send(command, { abortSignal }: { abortSignal?: AbortSignal } = {}) {
    // `AbortSignal.timeout` keeps real time, so a busy machine would change the history.
    const isAborted = () => abortSignal?.aborted && abortSignal.reason?.name !== "TimeoutError";
    for (let attempts = 1; attempts <= ATTEMPTS && !isAborted(); attempts++) {
      const answer = await attempt(actionOf(command), command.input);
      if (answer === undefined) await world.sleep(TIMEOUT);
      await machine.thawed();
      machine.checkAlive();
      if (answer === "refused") throw errorOf("ConditionalCheckFailedException", { httpStatusCode: 400, attempts });
      if (answer) return answer;
    }
    throw errorOf(isAborted() ? "AbortError" : "TimeoutError", {});
  }

  return { send, destroy: () => undefined } as unknown as DynamoDBClient;
}
