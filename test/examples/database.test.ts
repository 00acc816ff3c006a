import { testExample } from './project.js';

testExample('Database', 120);
