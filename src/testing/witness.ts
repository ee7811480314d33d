import type { Clock } from "../model/clock.ts";
import { isObject } from "../model/json.ts";
import { messageOf } from "../model/user-error.ts";
import type { CustomKind } from "../program/custom-kind.ts";
import { defineKind } from "../program/define-kind.ts";
import { pluginKindOf } from "../program/symbols.ts";
import type { Call } from "../sandbox/index.ts";
import type { Life } from "./life.ts";

/** The same kind, with its calls logged as the sandbox logs its own, and with a chance to die at each. */
export function witnessed(kind: CustomKind, life: Life, clock: Clock, log: Call[]): CustomKind {
  const definition = pluginKindOf(kind);
  if (!definition) throw new Error("kinds takes only what defineKind returns.");
  const logged =
    <Request extends object, Result>(action: string, send: (request: Request) => Promise<Result>) =>
    (request: Request): Promise<Result> =>
      life.during(async () => {
        const input = { ClientToken: "token" in request ? request.token : undefined };
        const call: Call = {
          at: clock.now(),
          account: "",
          region: "",
          accessKeyId: "",
          service: definition.group,
          action,
          write: action !== "read",
          input,
        };
        log.push(call);
        try {
          return await send.call(definition, request);
        } catch (error) {
          call.error = {
            code: isObject(error) && isObject(error.options) ? String(error.options.class) : "unknown",
            message: messageOf(error),
          };
          throw error;
        }
      });
  return defineKind({
    ...definition,
    read: logged("read", definition.read),
    findCreated: definition.findCreated && logged("read", definition.findCreated),
    create: logged("create", definition.create),
    update: logged("update", definition.update),
    delete: logged("delete", definition.delete),
  });
}
