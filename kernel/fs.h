/* SPDX-License-Identifier: GPL-2.0-or-later */
// oprofilefs: a fixed tree of files, made when it is mounted.
#ifndef OPROFILE_FS_H
#define OPROFILE_FS_H

#include "driver.h"

static inline struct oprofile_driver *oprofile_driver_of(const struct inode *inode)
{
	return container_of(inode->i_sb->s_type, struct oprofile_driver, filesystem);
}

int oprofilefs_register(struct oprofile_driver *driver);
void oprofilefs_unregister(struct oprofile_driver *driver);

// These fail only when out of memory, and then leave the rest to be freed with the tree.
struct dentry *oprofilefs_add_directory(struct dentry *parent, const char *name);
bool oprofilefs_add_file(struct dentry *parent, const char *name, umode_t mode,
			 const struct file_operations *operations, void *data);

// Each adds its files under the root.
bool oprofilefs_add_controls(struct dentry *root, struct oprofile_driver *driver);
bool oprofilefs_add_stats(struct dentry *root, struct oprofile_driver *driver);
bool oprofilefs_add_stream(struct dentry *root);

// For the read() of a file that holds one number.
ssize_t oprofilefs_read_number(u64 number, char __user *out, size_t room, loff_t *position);

#endif
