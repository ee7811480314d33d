import type { Kube } from "../kube/client.ts";
import { type Following, inform } from "../kube/informer.ts";
import type { Query } from "../kube/objects.ts";
import type { Settings } from "../settings.ts";
import type { Dependents } from "./dependents.ts";

export interface WatchContext {
  readonly kube: Kube;
  readonly settings: Settings;
  readonly dependents: Dependents;
  readonly signal: AbortSignal;
}

export interface WatchState {
  /** Why it cannot be listed. */
  refusal?: string;
  /** Until its first list has been answered. */
  arriving?: Promise<void>;
}

export function nameQuery(name: string): Query {
  return { fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}` };
}

export function informAndLog({ kube, settings }: WatchContext, following: Omit<Following, "onError">): Promise<void> {
  return inform(kube, {
    ...following,
    onError: ({ message }) => settings.log("warn", "watch-failed", { path: following.path, message }),
  });
}

/** Watches for as long as some object reads `key`. It keeps `state` current, and tells those objects when that changes. */
export function watchWhileRead(
  context: WatchContext,
  key: string,
  state: WatchState,
  { onEnd, ...following }: Pick<Following, "path" | "query" | "onObject" | "onGone"> & { onEnd(): void },
): void {
  const { dependents, signal } = context;
  const update = (change: WatchState): void => {
    Object.assign(state, change);
    dependents.changed(key);
  };
  const stop = new AbortController();
  const end = (): void => {
    stop.abort();
    signal.removeEventListener("abort", end);
    onEnd();
  };
  const answered = new Promise<void>((resolve) => {
    void informAndLog(context, {
      ...following,
      signal: signal.aborted ? signal : stop.signal,
      onList: (error) => {
        if (error?.message !== state.refusal) update({ refusal: error?.message });
        resolve();
      },
    }).then(resolve);
  });
  state.arriving = answered.then(() => update({ arriving: undefined }));
  signal.addEventListener("abort", end);
  dependents.whenUnread(key, end);
}
