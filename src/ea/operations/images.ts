import { z } from 'zod';
import { Refusal } from '../../operations/refusal';
import { agentName, operation } from './context';

export const storeImage = operation({
  name: 'store_image',
  description: 'Keep an image for an agent. It sees the image when mail has the returned `path` among its attachments.',
  for: 'people',
  input: z.strictObject({ name: agentName, data: z.string().describe('A PNG, JPEG, GIF or WebP file, in base64.') }),
  fileArguments: ['data'],
  async run({ name, data }, { org, scope }) {
    const { images, session, choices } = org.member(scope.findReader(name));
    const backend = session.knownBackend;
    if (backend?.runsCommand || backend?.typesInto || choices.current?.takesImages === false) {
      throw new Refusal(
        `${backend?.label ?? 'This agent'} does not take images. Describe it in words, or save it and attach the file.`,
      );
    }
    return { path: await images.store(Buffer.from(data, 'base64')) };
  },
});

export const readImage = operation({
  name: 'read_image',
  description: 'Read an image that store_image has kept for an agent.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ name: agentName, path: z.string() }),
  async run({ name, path }, { org, scope }) {
    const image = await org.member(scope.find(name)).images.read(path);
    if (!image) throw new Refusal(`There is no image ${path} in this chat.`);
    return image;
  },
});
