// This feature is all in its manifest. The feature board calls its methods.
import type { Feature } from './probe.ts';

export default {} satisfies Feature;
