// Joins the probe's features into one plugin.
import { definePlugin, runWorker, type PluginDefinition } from '@paperclipai/plugin-sdk';

/** A part of the probe. Every feature's setup runs; of any other hook, the last one counts. */
export type Feature = Partial<PluginDefinition>;

export function start(features: Feature[]): void {
  const plugin = definePlugin({
    ...features.reduce((all, feature) => ({ ...all, ...feature })),
    async setup(ctx) {
      for (const feature of features) await feature.setup?.(ctx);
    },
  });
  runWorker(plugin, import.meta.url);
}
