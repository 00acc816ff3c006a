// `npm run generate:types`: rewrites the table of Kubernetes' types from the testing kit's API server.
import { writeFileSync } from 'node:fs';
import { controlPlaneBinaries } from '../../toolkit/testing/binaries.js';
import { ControlPlane } from '../../toolkit/testing/control-plane.js';
import { TABLE_FILE, tableSourceFrom } from './table.js';

const plane = await ControlPlane.start(controlPlaneBinaries());
try {
  writeFileSync(TABLE_FILE, await tableSourceFrom(plane));
} finally {
  await plane.stop();
}
