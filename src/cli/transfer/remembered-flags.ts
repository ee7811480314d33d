import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { givenFlagsOf } from "../../stack/settings.ts";
import { sharedLocationOf } from "../../stores/state-url.ts";
import type { ExportFlags } from "../../stores/transfer.ts";
import type { StateOptions } from "../options.ts";

// An export remembers the flags that say where the two sides are, so that the import of a move need not repeat them.

export function flagsToRemember(options: StateOptions, isToFile: boolean): ExportFlags | undefined {
  const { kubeconfig, context, operatorNamespace, namespace, cluster } = options;
  const { state } = givenFlagsOf(options);
  const ofCluster = { kubeconfig: kubeconfig && resolve(kubeconfig), context, operatorNamespace, namespace };
  const isAny = (flags: object): boolean => Object.values(flags).some((value) => value !== undefined);
  // What a plain export prints is the same for every store, so that two can be compared.
  if (!isToFile && !cluster && !isAny(ofCluster)) return undefined;
  // A URL means nothing without its credentials, and may hold a password.
  const flags = { state: state && !sharedLocationOf(state) ? resolve(state) : undefined, ...ofCluster };
  return isAny(flags) ? flags : undefined;
}

/** The state's file that an export names, unless that is on another machine. */
export function rememberedState({ state }: ExportFlags = {}): string | undefined {
  return state !== undefined && isAbsolute(state) && existsSync(dirname(state)) ? state : undefined;
}

/** The import's own flags come first. */
export function withRememberedFlags(options: StateOptions, flags: ExportFlags = {}): StateOptions {
  const given = givenFlagsOf(options);
  const state = given.state === undefined ? rememberedState(flags) : undefined;
  const { kubeconfig, context } = flags;
  const namesCluster = options.kubeconfig !== undefined || options.context !== undefined;
  return {
    ...options,
    ...(state !== undefined && { state, stack: given.stack }),
    ...(!namesCluster && { kubeconfig, context }),
    operatorNamespace: options.operatorNamespace ?? flags.operatorNamespace,
    namespace: options.namespace ?? flags.namespace,
  };
}
