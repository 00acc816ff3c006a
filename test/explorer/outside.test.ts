import { OUTSIDE } from './cases/outside.js';
import { testCases } from './harness.js';

testCases(OUTSIDE);
