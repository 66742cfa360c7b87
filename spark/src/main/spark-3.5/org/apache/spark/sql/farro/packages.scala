package org.apache.spark.sql

package object farro extends org.apache.spark.sql.farro.Backports

package farro {
  package object jni extends Backports
  package object memory extends Backports
  package object scan extends Backports
  package object task extends Backports
  package object plan extends Backports
}
