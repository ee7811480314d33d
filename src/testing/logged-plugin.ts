import type { Clock } from "../model/clock.ts";
import { isObject } from "../model/json.ts";
import { messageOf } from "../model/user-error.ts";
import type { CustomKind } from "../program/custom-kind.ts";
import { defineKind } from "../program/define-kind.ts";
import { pluginKindOf } from "../program/symbols.ts";
import type { Call } from "../sandbox/index.ts";
import type { KillableProcess } from "./killable-process.ts";

/** The same kind, with its calls logged as the sandbox logs its own, and with a kill point before and after each. */
export function withCallsLogged(kind: CustomKind, killable: KillableProcess, clock: Clock, log: Call[]): CustomKind {
  const plugin = pluginKindOf(kind);
  if (!plugin) throw new Error("kinds takes only what defineKind returns.");
  const logged =
    <Request extends object, Result>(action: string, send: (request: Request) => Promise<Result>) =>
    (request: Request): Promise<Result> =>
      killable.during(async () => {
        const input = { ClientToken: "token" in request ? request.token : undefined };
        const call: Call = {
          at: clock.now(),
          account: "",
          region: "",
          accessKeyId: "",
          service: plugin.group,
          action,
          write: action !== "read",
          input,
        };
        log.push(call);
        try {
          return await send.call(plugin, request);
        } catch (error) {
          call.error = {
            code: isObject(error) && isObject(error.options) ? String(error.options.class) : "unknown",
            message: messageOf(error),
          };
          throw error;
        }
      });
  return defineKind({
    ...plugin,
    read: logged("read", plugin.read),
    findCreated: plugin.findCreated && logged("read", plugin.findCreated),
    create: logged("create", plugin.create),
    update: logged("update", plugin.update),
    delete: logged("delete", plugin.delete),
  });
}
