// SPDX-License-Identifier: GPL-2.0-or-later
#include "fs.h"

#include <linux/fs_context.h>

#define OPROFILEFS_MAGIC 0x6f70726f

static struct dentry *add_node(struct dentry *parent, const char *name, umode_t mode,
			       const struct file_operations *operations, void *data)
{
	struct inode *inode = parent ? new_inode(parent->d_sb) : NULL;
	struct dentry *dentry = inode ? d_alloc_name(parent, name) : NULL;

	if (!dentry) {
		iput(inode);
		return NULL;
	}
	inode->i_ino = get_next_ino();
	inode->i_mode = mode;
	inode->i_fop = operations;
	inode->i_private = data;
#ifdef HAVE_INIT_TS
	simple_inode_init_ts(inode);
#else
	inode->i_mtime = current_time(inode);
	inode->i_atime = inode->i_mtime;
#endif
	if (S_ISDIR(mode)) {
		inode->i_op = &simple_dir_inode_operations;
		inc_nlink(inode);
		inc_nlink(d_inode(parent));
	}
	d_add(dentry, inode);
	return dentry;
}

struct dentry *oprofilefs_add_directory(struct dentry *parent, const char *name)
{
	return add_node(parent, name, S_IFDIR | 0755, &simple_dir_operations, NULL);
}

bool oprofilefs_add_file(struct dentry *parent, const char *name, umode_t mode,
			 const struct file_operations *operations, void *data)
{
	return add_node(parent, name, S_IFREG | mode, operations, data);
}

ssize_t oprofilefs_read_number(u64 number, char __user *out, size_t room, loff_t *position)
{
	char text[24];

	return simple_read_from_buffer(out, room, position, text,
				       scnprintf(text, sizeof(text), "%llu\n", number));
}

static int fill_tree(struct super_block *super, struct fs_context *context)
{
	static const struct tree_descr no_files[] = { { "" } };
	int err = simple_fill_super(super, OPROFILEFS_MAGIC, no_files);
	struct oprofile_driver *driver;

	if (err)
		return err;
	driver = oprofile_driver_of(d_inode(super->s_root));
	return oprofilefs_add_controls(super->s_root, driver) &&
			       oprofilefs_add_stats(super->s_root, driver) &&
			       oprofilefs_add_stream(super->s_root) ?
		       0 :
		       -ENOMEM;
}

static int get_tree(struct fs_context *context)
{
	return get_tree_single(context, fill_tree);
}

static int init_context(struct fs_context *context)
{
	static const struct fs_context_operations operations = { .get_tree = get_tree };

	context->ops = &operations;
	return 0;
}

int oprofilefs_register(struct oprofile_driver *driver)
{
	driver->filesystem.owner = THIS_MODULE;
	driver->filesystem.name = "oprofilefs";
	driver->filesystem.init_fs_context = init_context;
	driver->filesystem.kill_sb = kill_litter_super;
	return register_filesystem(&driver->filesystem);
}

void oprofilefs_unregister(struct oprofile_driver *driver)
{
	unregister_filesystem(&driver->filesystem);
}
MODULE_ALIAS_FS("oprofilefs");
