// Projects, goals and skills.
import type { Goal, Project, Skill } from '@berth/sdk';
import { BookOpen, Folder, Target } from 'lucide-react';
import { PluginSlots } from '../../plugins/Slots.tsx';
import type { Input } from './form.tsx';
import { status, type Kind } from './kind.tsx';
import { add, edit, remove } from './verbs.ts';

const description: Input = { name: 'description', label: 'Description', type: 'text' };

const folder: Input = { name: 'dir', label: 'Folder', hint: 'Its whole path, starting with /.' };
const lead: Input = { name: 'leadAgentId', label: 'Lead', options: 'agent' };
const projectFields: Input[] = [
  { name: 'name', label: 'Name' }, folder, description,
  { name: 'status', label: 'Status', options: ['backlog', 'planned', 'in_progress', 'completed', 'cancelled'] },
  { name: 'goalId', label: 'Goal', options: 'goal' }, lead,
];

export const projects: Kind<Project> = {
  word: 'projects', label: 'Projects', icon: Folder, entityType: 'project', list: 'project.list', show: 'project.show', on: ['project.'],
  about: 'A project is a folder. In a git repository, each of its issues gets a worktree.',
  name: (project) => project.name,
  columns: [status, lead, folder],
  facts: projectFields.slice(1),
  tools: [add('project', projectFields)],
  actions: [edit('project', projectFields), remove('project', 'Its folder stays as it is.')],
  More: ({ row }) => <PluginSlots type="projectSidebarItem" companyId={row.companyId} entityType="project" entityId={row.id} />,
};

const level: Input = { name: 'level', label: 'Level', options: ['company', 'team', 'agent', 'task'] };
const owner: Input = { name: 'ownerAgentId', label: 'Owner', options: 'agent' };
const goalFields: Input[] = [
  { name: 'title', label: 'Title', required: true }, description, level,
  { name: 'status', label: 'Status', options: ['planned', 'active', 'achieved', 'cancelled'] },
  { name: 'parentId', label: 'Part of', options: 'goal' }, owner,
];

export const goals: Kind<Goal> = {
  word: 'goals', label: 'Goals', icon: Target, entityType: 'goal', list: 'goal.list', show: 'goal.show', on: ['goal.'],
  about: 'A goal is what projects and issues are for.',
  name: (goal) => goal.title,
  columns: [status, level, owner],
  facts: goalFields.slice(1),
  tools: [add('goal', goalFields)],
  actions: [edit('goal', goalFields), remove('goal', 'It is deleted for good.')],
};

const skillFields: Input[] = [
  { name: 'slug', label: 'Slug', required: true, hint: 'The name of its folder, such as code-review.' },
  { name: 'name', label: 'Name' }, description,
  { name: 'markdown', label: 'SKILL.md', type: 'text', required: true },
  { name: 'files', label: 'Further files', type: 'json', hint: 'A JSON object of texts by path.' },
];

export const skills: Kind<Skill> = {
  word: 'skills', label: 'Skills', icon: BookOpen, list: 'skill.list', show: 'skill.show', on: ['skill.'],
  about: 'A skill is know-how that an agent is handed at launch.',
  name: (skill) => skill.name,
  columns: [description],
  facts: skillFields,
  tools: [add('skill', skillFields)],
  actions: [edit('skill', skillFields), remove('skill', 'It is deleted for good.')],
};
